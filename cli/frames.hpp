// Carries a message through a launcher's stdout, where the lines of many tasks meet.
//
// Seen with four tasks that each write 140 kB, a line at a time (Slurm 22.05, Open MPI 4.1.4):
//
//   lines that arrived whole     of 100 bytes   of 1000   of 20,000
//   srun, srun --label           all            all       none
//   srun --unbuffered            97 %           46 %      none
//   srun --unbuffered --label    91 %           3 %       none
//   mpirun, with --tag-output    98 %           76 %      none
//
// So a message goes as short, numbered lines. Launchers cut where a read of a kilobyte or more ends, so each line is
// sent three times in a row, and one copy stays whole. The start of a cut line may be followed by the end of another
// task's, so each has a checksum. tests/scenarios/test_fleet.py runs these launchers.
#pragma once

#include <map>
#include <set>

#include "envprobe/detail/base/text.hpp"

namespace envprobe::cli {

/// A line is the mark, the message's id, its number of chunks, this chunk's index, the chunk, and a checksum.
inline constexpr std::string_view frame_mark = "@EP";
inline constexpr std::size_t id_digits = 16, count_digits = 3, chunk_size = 128, checksum_digits = 16;
inline constexpr std::size_t frame_width =
    frame_mark.size() + id_digits + 2 * count_digits + chunk_size + checksum_digits;
inline constexpr std::size_t frame_copies = 3;
inline constexpr std::size_t longest_message = std::size_t{144} << 10U;

/// FNV-1a. Unlike std::hash, it is the same in every build.
inline std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325U;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3U;
  return hash;
}

inline std::string frame_checksum(std::string_view body) { return detail::hex(stable_hash(body), checksum_digits); }

/// The lines to send, with their endings. `message` is JSON on one line, of at most `longest_message` bytes; it arrives
/// with spaces after it. `id` differs from that of every other message.
inline detail::Strings to_frames(std::uint64_t id, std::string message) {
  const auto count = (message.size() + chunk_size - 1) / chunk_size;
  message.resize(count * chunk_size, ' ');

  detail::Strings frames;
  for (std::size_t index = 0; index < count; ++index) {
    const auto body = detail::cat(frame_mark, detail::hex(id, id_digits), detail::hex(count, count_digits),
                                  detail::hex(index, count_digits), message.substr(index * chunk_size, chunk_size));
    frames.insert(frames.end(), frame_copies, detail::cat(body, frame_checksum(body), "\n"));
  }
  return frames;
}

/// `frame` is `frame_width` long.
inline bool is_whole_frame(std::string_view frame) {
  constexpr auto body_size = frame_width - checksum_digits;
  return detail::starts_with(frame, frame_mark) &&
         frame.substr(body_size) == frame_checksum(frame.substr(0, body_size));
}

class FrameReader {
 public:
  /// Takes the next piece of a stream, and gives the messages that it completes.
  detail::Strings feed(std::string_view piece) {
    pending_ += piece;

    detail::Strings messages;
    std::size_t at = 0;
    for (; at + frame_width <= pending_.size(); ++at) {
      const auto frame = std::string_view(pending_).substr(at, frame_width);
      if (!is_whole_frame(frame)) continue;
      if (auto message = take(frame)) messages.push_back(std::move(*message));
    }
    pending_.erase(0, at);
    return messages;
  }

 private:
  /// Gives the message if this was its last missing chunk.
  std::optional<std::string> take(std::string_view frame) {
    frame.remove_prefix(frame_mark.size());
    const std::string id(frame.substr(0, id_digits));
    const auto count = detail::to_number(frame.substr(id_digits, count_digits), 16);
    const auto index = frame.substr(id_digits + count_digits, count_digits);
    if (done_.count(id) != 0) return std::nullopt;

    auto& chunks = partial_[id];
    chunks.emplace(index, frame.substr(id_digits + 2 * count_digits, chunk_size));
    if (chunks.size() != count) return std::nullopt;

    std::string message;
    for (const auto& chunk : chunks) message += chunk.second;
    partial_.erase(id);
    done_.insert(id);
    return message;
  }

  std::string pending_;
  std::map<std::string, std::map<std::string, std::string>> partial_;  ///< Chunks, by id and index.
  std::set<std::string> done_;
};

}  // namespace envprobe::cli
