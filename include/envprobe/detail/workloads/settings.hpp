// Reads the settings, and what they point at.
#pragma once

#include "envprobe/detail/network/choice.hpp"
#include "envprobe/detail/platform/native_probes.hpp"
#include "envprobe/detail/sources/context.hpp"
#include "envprobe/detail/tables/table.hpp"
#include "envprobe/detail/workloads/settings/allocator.hpp"
#include "envprobe/detail/workloads/settings/conditions.hpp"
#include "envprobe/detail/workloads/settings/facts.hpp"
#include "envprobe/detail/workloads/settings/nccl_topology.hpp"
#include "envprobe/detail/workloads/settings/table.hpp"
#include "envprobe/model/snapshot.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

class SettingsReader {
 public:
  SettingsReader(const System& system, const Snapshot& snapshot) : system_(system), snapshot_(snapshot) {
    for (const auto& each : configured_settings(system, collectives_library(snapshot), nccl_version(snapshot)))
      from_files_.push_back({each.name, each.value, each.file, "", "", ""});
  }

  /// Its value is empty when it is not set.
  FaultySetting read(const std::string& name) const {
    if (starts_with(name, "--")) {
      const auto flag = environ_value(words(system_.variable_or_empty(xla_flags)), name);
      return {name, trim(flag.value_or(""), "\"'"), xla_flags, "", "", ""};
    }

    const auto value = system_.variable(name);
    for (const auto& setting : from_files_)
      if (!value && setting.name == name) return setting;
    return {name, value.value_or(""), "", "", "", ""};
  }

  void examine(SettingKind kind, FaultySetting& setting) const {
    const auto& value = setting.value;
    switch (kind) {
      case SettingKind::folder: examine_folder(setting); break;
      case SettingKind::file: expect_path(value, setting); break;
      case SettingKind::program: expect_path(contains(value, "/") ? before(value, " ") : "", setting); break;
      case SettingKind::flags_or_file: expect_path(starts_with(trim(value), "-") ? "" : trim(value), setting); break;
      case SettingKind::preloads: examine_preloads(setting); break;
      case SettingKind::xla_folder: examine_xla_folder(setting); break;
      case SettingKind::allocator: examine_allocator(setting); break;
      case SettingKind::bitsandbytes_build: examine_bitsandbytes(setting); break;
      case SettingKind::nccl_topology: examine_topology(setting); break;
    }
  }

 private:
  static constexpr const char* xla_flags = "XLA_FLAGS";

  /// What lies in a folder that this user may not enter may well be there.
  bool is_gone(const std::string& path) const {
    const auto whole = system_.absolute(path);
    return !path.empty() && !system_.exists(whole) && means_absent(system_.open(whole).error);
  }

  void expect_path(const std::string& path, FaultySetting& setting) const {
    if (is_gone(path) && is_gone(setting.value)) setting.missing = path;
  }

  void examine_folder(FaultySetting& setting) const {
    expect_path(setting.value, setting);
    if (system_.is_file(system_.absolute(setting.value))) setting.defect = "names a file, and not a folder";

    // Such a variable is often added to as if it were PATH.
    for (const auto& piece : words(setting.missing, ":\"'\r"))
      if (starts_with(piece, "/") && system_.is_directory(piece)) setting.mended = piece;
  }

  /// Only whole paths are looked for: the loader searches for a bare name, and expands $LIB.
  void examine_preloads(FaultySetting& setting) const {
    Strings kept;
    for (const auto& entry : words(setting.value, ": ")) {
      if (starts_with(entry, "/") && !contains(entry, "$") && is_gone(entry)) {
        setting.missing = entry;
      } else {
        kept.push_back(entry);
      }
    }
    setting.mended = join(kept, ":");
  }

  void examine_xla_folder(FaultySetting& setting) const {
    expect_path(setting.value, setting);
    Strings kept;
    for (const auto& flag : words(system_.variable_or_empty(xla_flags)))
      if (!starts_with(flag, setting.name)) kept.push_back(flag);
    setting.mended = join(kept, " ");
  }

  void examine_allocator(FaultySetting& setting) const {
    const auto* torch = find_package(snapshot_.python, "torch");
    if (torch == nullptr || !Version(torch->version).known()) return;

    // The name without a vendor is read from 2.9 on, and only where the others are not set.
    const bool has_older_name =
        system_.variable("PYTORCH_CUDA_ALLOC_CONF") || system_.variable("PYTORCH_HIP_ALLOC_CONF");
    if (setting.name == "PYTORCH_ALLOC_CONF" && (has_older_name || !at_least(torch->version, "2.9"))) return;

    setting.defect = allocator_defect(setting.value, torch->version);
    setting.mended = mended_allocator_value(setting.value, torch->version);
  }

  void examine_bitsandbytes(FaultySetting& setting) const {
    const auto* package = find_package(snapshot_.python, "bitsandbytes");
    if (package == nullptr) return;

    const auto platform = lower(split(setting.name, "_")[1]);
    const auto library = join_path(package->path, cat("libbitsandbytes_", platform, setting.value, ".so"));
    if (is_gone(library)) setting.missing = library;
  }

  void examine_topology(FaultySetting& setting) const {
    constexpr std::size_t largest = std::size_t{1} << 20U;
    expect_path(setting.value, setting);
    const auto text = system_.read(system_.absolute(setting.value), largest);
    if (text && text->size() < largest) setting.defect = nccl_topology_defect(*text, snapshot_.gpus);
  }

  const System& system_;
  const Snapshot& snapshot_;
  std::vector<FaultySetting> from_files_;
};

/// The variables and parameters that a known-bad combination turns on.
inline void read_condition_values(const System& system, const SettingsReader& reader, Settings& settings) {
  Seen seen;
  for (const auto& row : rows_of<KnownBad>()) {
    for (const auto& text : words(row.when)) {
      const auto condition = read_condition(text);
      if ((!condition.is_parameter() && !condition.is_variable()) || !seen.is_new(condition.subject)) continue;

      auto value =
          condition.is_parameter() ? module_parameter(system, condition.subject) : reader.read(condition.subject).value;
      if (!value.empty()) settings.values[condition.subject] = std::move(value);
    }
  }
}

inline void probe_settings(Context& context, Snapshot& snapshot) {
  const System& system = context.system();
  const ReadScope none_hides_a_link(system, Bearing::none);
  const SettingsReader reader(system, snapshot);
  auto& settings = snapshot.settings;
  settings.examined = true;
  read_condition_values(system, reader, settings);

  // A container has variables and files of its own.
  if (!snapshot.container_engine.name.empty() || !context.has_software()) return;

  Seen seen;
  for (const auto& row : setting_rows) {
    auto setting = reader.read(row.name);
    if (setting.value.empty() || !seen.is_new(row.name)) continue;

    reader.examine(row.kind, setting);
    // Some malformed values abort torch's import, and others only its first allocation.
    for (auto& package : snapshot.python.packages)
      if (row.kind == SettingKind::allocator && !setting.defect.empty() && package.name == "torch")
        package.needs_examined = false;

    if (!setting.missing.empty() || !setting.defect.empty()) settings.faulty.push_back(std::move(setting));
  }
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
