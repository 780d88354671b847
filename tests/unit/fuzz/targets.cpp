// A libFuzzer target for each parser; FUZZ_TARGET names the one to run. Beyond the sanitizers, each checks that
// only a UsageError is thrown, and some check a property of the result.
#include <cstdlib>

#include "../../../cli/frames.hpp"
#include "../memory_file.hpp"
#include "envprobe.hpp"
#include "envprobe/detail/build/recommend.hpp"
#include "envprobe/detail/explain/cues.hpp"
#include "envprobe/detail/explain/rank.hpp"
#include "envprobe/detail/keys/requirement.hpp"
#include "envprobe/detail/output/comparison.hpp"
#include "envprobe/detail/output/explanation.hpp"
#include "envprobe/detail/output/report_page.hpp"
#include "envprobe/detail/repair/plan.hpp"
#include "envprobe/detail/sources/archive/zip.hpp"
#include "envprobe/detail/sources/subject.hpp"
#include "envprobe/detail/workloads/program/pe_file.hpp"

namespace {
using namespace envprobe;
using namespace envprobe::detail;

void expect(bool holds) {
  if (!holds) std::abort();
}
std::shared_ptr<File> file_of(const std::string& bytes) { return std::make_shared<MemoryFile>(bytes); }

void judge_code(const std::shared_ptr<File>& file) {
  const auto groups = read_gpu_code(file).groups();
  for (const char* gpu : {"sm_86", "gfx90a:xnack-"}) coverage(groups, gpu, "12.2");
}

void use_snapshot(const Snapshot& snapshot) {
  const auto report = diagnose(snapshot);
  expect(!contains(format_report(report, Format::text, true), "\x1b"));
  expect(!contains(format_report(report, Format::html, true), "<script"));
  traits_of(report);
  for (const char* consumer : {"torch", "torch-extension", "cmake", "conda"}) flags(snapshot, consumer);
  for (const auto& topic : topics) make_recommendation(snapshot, topic.name);
}

void elf(const std::string& input) {
  const Elf parsed(file_of(input));
  parsed.imported_symbols(true);
  parsed.symbol("cuInit");
  version_in_constants(parsed, "NCCL version ");
  version_in_function(parsed, "ncclGetVersion", 2, 10000);
  judge_code(file_of(input));
}

/// A section lies inside the file, and a file with a problem has no tables.
void pe(const std::string& input) {
  const Pe parsed(file_of(input));
  for (const auto& section : parsed.sections())
    expect(section.span.size == 0 || section.span.offset + section.span.size <= input.size());
  expect(parsed.valid() || (parsed.imports().empty() && parsed.version().empty() && !parsed.exports("any")));

  for (const auto& list : {parsed.imports(), parsed.delayed_imports()})
    for (std::size_t i = 0; i < std::min<std::size_t>(list.size(), 8); ++i)
      needs_new_vc_runtime(parsed, parsed.symbols_of(list[i]));
  for (const char* name : {"", "any", "cuInit", "\xff"}) parsed.exports(name);
  dlls_named_in(parsed, {"cublas64_"});

  InspectedFile file;
  file.groups = read_gpu_code(file_of(input)).groups();
  describe_pe(parsed, "_C.pyd", file);
  expect(parsed.valid() || !file.problem.empty());
  judge_code(file_of(input));
}

void gpu_code(const std::string& input) { judge_code(file_of(input)); }

void ld_cache(const std::string& input) { LdCache(input, EM_X86_64).entries({""}); }

void zip(const std::string& input) {
  const auto file = file_of(input);
  const auto members = list_zip(*file).value_or(std::vector<ZipMember>());
  for (std::size_t i = 0; i < std::min<std::size_t>(members.size(), 8); ++i) {
    CodeTally outcome;
    if (const auto member = open_member(file, members[i], [](std::string_view) { return true; }, [] {}, outcome))
      expect(member->info().size <= std::max(members[i].size, members[i].packed_size));
  }
}

/// Checksums are set right, since a fuzzer would never get past them.
void tar(const std::string& input) {
  auto bytes = input;
  for (std::size_t at = 0; at + tar_block <= bytes.size(); at += tar_block) {
    if (bytes.compare(at + 257, 5, "ustar") != 0) continue;
    unsigned sum = 0;
    bytes.replace(at + 148, 8, 8, ' ');
    for (std::size_t i = 0; i < tar_block; ++i) sum += static_cast<unsigned char>(bytes[at + i]);
    std::snprintf(&bytes[at + 148], 8, "%06o", sum);
  }
  TarTree tree;
  for (int layer = 0; layer < 2; ++layer) add_tar(tree, file_of(bytes), [] {});
  for (const auto& name : tree.list_all("/")) {
    for (const auto& inner : tree.list_all("/" + name)) {
      const auto real = tree.real_path(cat("/", name, "/", inner));
      expect(real.empty() || real == normalize_path(real));
      tree.read(real, 4096);
    }
  }
  ImageReader(tree, "", "x86_64", [](const std::string&) {}).read();
}

/// Files, each as a path, a newline and its contents, with a mark between them. "->" starts a link.
void machine(const std::string& input) {
  constexpr std::string_view mark = "\x01\x02\x03";
  const auto tree = std::make_shared<TarTree>();
  tree->begin_layer(file_of(input));
  for (std::size_t start = 0; start < input.size();) {
    const auto end = std::min(input.size(), input.find(mark, start));
    const auto contents = std::min(end, std::min(end, input.find('\n', start)) + 1);
    const bool link = input.compare(contents, 2, "->") == 0 && contents + 2 <= end;
    tree->add({trim(input.substr(start, std::min<std::size_t>(contents - start, 200))),
               link ? input.substr(contents + 2, end - contents - 2) : "",
               link ? TarKind::symbolic_link : TarKind::file,
               0755,
               0,
               {contents, end - contents}});
    start = end + mark.size();
  }
  tree->configure(words(tree->read("/proc/self/environ").value_or(""), {"\0", 1}), "/");
  Caller caller;
  caller.image = tree;
  const auto snapshot = take_snapshot({}, caller);
  use_snapshot(snapshot);
  if (!counted_gpus(snapshot).empty()) diagnose(with_host(snapshot, snapshot));
}

void wrapper_script(const std::string& input) {
  const auto script = "#!/bin/sh\n" + input;
  TarTree tree;
  tree.begin_layer(file_of(script));
  tree.add({"bin/nvcc", "", TarKind::file, 0755, 0, {0, script.size()}});
  tree.configure({"PATH=/bin", "CUDA_HOME=/"}, "/");
  const auto command = WrapperScript(tree, "/bin/nvcc").command({"nvcc"});
  expect(!contains(command, "$") && (command.empty() || contains(command, "nvcc")));
  expect(program_behind(tree, "/bin/nvcc", {"nvcc"}) == "/bin/nvcc");
}

const Report& two_gpus() {
  static const Report report = [] {
    Options options;
    options.gpu = "A100,gfx90a";
    options.driver = "535.104.05";
    Snapshot snapshot;
    assume_target(options, snapshot);
    return diagnose(snapshot);
  }();
  return report;
}

void requirement(const std::string& input) {
  if (const auto parsed = parse_nvidia_requirement(input)) may_hold(*parsed, [](const std::string&) { return "12.2"; });
  auto report = two_gpus();
  expect(apply_requirements({parse_requirement(input)}, report) || report.status == Status::broken);
}

/// Whatever is emitted is safe in an unquoted $(...), and reads back as the same targets.
void arch_list(const std::string& input) {
  for (const auto apply : std::initializer_list<ApplyMask>{apply_cuda_mask, apply_rocr_mask, apply_hip_mask})
    for (const auto index : apply(input, {"GPU-ab", "GPU-ac"}).chosen) expect(index < 2);
  Options options;
  options.gpu = input;
  Snapshot snapshot;
  assume_target(options, snapshot);
  for (const auto& consumer : consumers()) {
    const auto plan = make_plan(snapshot, consumer, true);
    expect(join(plan.arguments, "").find_first_of(" \t\n*?[$`'\"") == npos);
    if (!plan.failed() && plan.is("torch")) expect(parse_gpu_list(torch_arch_list(plan)).size() == plan.archs.size());
  }
}

void worker_records(const std::string& input) {
  Snapshot snapshot;
  snapshot.cuda.driver_api = read_answer({"cuda", {"libcuda.so.1"}}, {input, input, input.size() % 2 == 0, 0, ""});
  snapshot.rocm.hip = read_answer({"hip", {"libamdhip64.so"}}, {input, "", false, 0, ""});
  merge_answer(snapshot.cuda.driver_api, "cuda", snapshot.gpus);
  if (input.size() % 3 == 0) merge_answer(snapshot.rocm.hip, "hip", snapshot.gpus);
  for (auto& gpu : snapshot.gpus) complete(gpu);
  snapshot.cuda_visibility = resolve_cuda_visibility(snapshot);
  snapshot.rocm_visibility = resolve_rocm_visibility(snapshot);
  use_snapshot(snapshot);
}

/// The checksum is against accidents. libFuzzer watches comparisons, and so can forge one.
bool has_forged_frame(std::string_view stream, std::string_view true_frames) {
  for (std::size_t at = 0; at + cli::frame_width <= stream.size(); ++at) {
    const auto frame = stream.substr(at, cli::frame_width);
    if (cli::is_whole_frame(frame) && !contains(true_frames, frame)) return true;
  }
  return false;
}

/// A message survives any text between its lines; and any report that opens can be used.
void report_framing(const std::string& input) {
  auto message = printable(input.substr(0, 100));
  message.resize(4 * cli::chunk_size, ' ');
  cli::FrameReader reader;
  const auto frames = join(cli::to_frames(7, message), "");
  auto heard = reader.feed(input);
  const auto interrupted = frames.substr(0, 100) + input + frames.substr(100);
  append(heard, reader.feed(interrupted));
  expect(has(heard, message) || has_forged_frame(input + interrupted, frames));
  for (const auto& text : reports_in(as_utf8(input)).texts) use_snapshot(parse_report(text).snapshot);
}

void paste(const std::string& input) {
  if (const auto snapshot = read_paste(as_utf8(input))) use_snapshot(*snapshot);
}

/// Every file that one names has the same text, so includes go in circles.
void lock_file(const std::string& input) {
  const ReadFile read_file = [&](const std::string& path) {
    return path.size() < 24 ? std::optional(input) : std::nullopt;
  };
  auto snapshot = read_description(input, "file", read_file);
  if (!snapshot) return;
  use_snapshot(*snapshot);

  Options target;
  target.gpu = "V100,RTX 5090";
  target.driver = "570";
  assume_target(target, *snapshot);
  const auto plan =
      plan_repair(judge_snapshot(*snapshot), [](Snapshot facts) { return judge_snapshot(std::move(facts)); });
  expect(!contains(plan.script, "\x1b"));
}

/// How a text is cut into pieces makes no difference.
void error_text(const std::string& input) {
  ErrorReader reader;
  for (std::size_t at = 0; at < input.size(); at += 7) reader.feed(std::string_view(input).substr(at, 7));
  const auto errors = with_statuses_named(reader.finish());
  expect(errors.size() == with_statuses_named(errors_in(input)).size());

  Explainer explainer(two_gpus(), {});
  for (const auto& error : errors.empty() ? cues_in(input) : errors) explainer.add(error, {});
  expect(!contains(explanation_text(explainer.finish(), false), "\x1b"));
}

/// A folder may hold itself, so the walk is bounded.
void squashfs(const std::string& input) {
  const auto image = open_squashed(file_of(input), "image");
  Strings paths{"/"};
  for (std::size_t i = 0; i < paths.size() && i < 64; ++i) {
    expect(image.tree->read(paths[i], 1U << 16U).value_or("").size() <= 1U << 16U);
    for (const auto& name : image.tree->list_all(paths[i])) paths.push_back(join_path(paths[i], name));
  }
}

/// How the log is cut into pieces makes no difference.
void kernel_log(const std::string& input) {
  KernelLogReader whole(1000), in_pieces(1000);
  whole.feed(input);
  for (std::size_t at = 0; at < input.size(); at += 7) in_pieces.feed(std::string_view(input).substr(at, 7));
  const auto events = whole.finish();
  expect(input.size() > 1000 || events == in_pieces.finish());
  for (const auto& event : events) describe(event);
}

constexpr std::pair<std::string_view, void (*)(const std::string&)> targets[] = {
    {"elf", elf},
    {"pe", pe},
    {"fatbin", gpu_code},
    {"bundle", gpu_code},
    {"ld_cache", ld_cache},
    {"zip", zip},
    {"tar", tar},
    {"machine", machine},
    {"wrapper_script", wrapper_script},
    {"requirement", requirement},
    {"arch_list", arch_list},
    {"worker_records", worker_records},
    {"report_framing", report_framing},
    {"paste", paste},
    {"lock_file", lock_file},
    {"error_text", error_text},
    {"squashfs", squashfs},
    {"kernel_log", kernel_log},
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {  // NOLINT(readability-identifier-naming)
  static const auto chosen = LiveSystem().variable_or_empty("FUZZ_TARGET");
  for (const auto& [name, target] : targets) {
    if (name != chosen) continue;
    try {
      target(std::string(data, size));
    } catch (const UsageError& error) {
      expect(!contains(error.what(), "\x1b"));
    }
    return 0;
  }
  std::abort();
}
