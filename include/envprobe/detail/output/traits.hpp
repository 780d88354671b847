// What two machines are compared by: the keys of `get`, and the facts around them. Whatever differs between any
// two runs or like nodes (names, UUIDs, addresses, device indices, a few MiB) is left out or rounded away.
#pragma once

#include <cstdlib>

#include "envprobe/detail/keys/keys.hpp"
#include "envprobe/detail/output/network_facts.hpp"
#include "envprobe/detail/output/redact.hpp"
#include "envprobe/detail/output/windows_facts.hpp"
#include "envprobe/detail/vendors/driver_rows.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

inline constexpr const char* no_value = "none";
inline constexpr const char* unknown_value = "unknown";

struct Trait {
  std::string key;
  std::string value;
};
using Traits = std::vector<Trait>;

inline std::string value_of(const Traits& traits, std::string_view key) {
  for (const auto& trait : traits)
    if (trait.key == key) return trait.value;
  return no_value;
}

inline std::string rounded_size(std::uint64_t mib) {
  return mib < 1024 ? std::to_string(mib) + " MiB" : std::to_string((mib + 512) / 1024) + " GiB";
}

/// Whether two rounded sizes differ by no more than the rounding, or than the 2% that firmware and kernels may keep.
inline bool is_like_size(const std::string& a, const std::string& b) {
  if (!ends_with(a, " GiB") || !ends_with(b, " GiB")) return false;
  const int one = leading_int(a).value_or(0), other = leading_int(b).value_or(0);
  return std::min(one, other) > 4 && std::abs(one - other) <= std::max(1, one / 50);
}

template <class T>
std::string fact_text(const Fact<T>& fact, const std::string& text) {
  if (fact) return text;
  return fact.state == State::absent ? no_value : unknown_value;
}

inline std::string fact_text(const Fact<std::string>& fact) { return fact_text(fact, fact.or_empty()); }

inline std::string library_text(const Library& library) {
  const LibraryCopy& copy = library.loaded.or_empty();
  if (library.loaded.state == State::failed) return cat("unusable in ", dir_name(copy.path));

  std::string what = copy.version.empty() ? "a copy" : copy.version;
  if (copy.stub) what = "a stub";
  return fact_text(library.loaded, what + in_its_place(copy));
}

inline std::string device_access(const Snapshot& snapshot) {
  std::vector<DeviceNode> nodes;
  for (const auto& backend : backends()) {
    const auto own = driver_of(snapshot, backend).control_nodes;
    if (backend.owns_any(snapshot.gpus)) nodes.insert(nodes.end(), own.begin(), own.end());
  }

  for (const auto& node : nodes) {
    if (node.access == Access::missing) return no_value;
    if (node.access == Access::not_examined) return unknown_value;
    if (node.access != Access::opens) return replace_all(to_string(node.access), "_", " ");
  }
  return nodes.empty() ? no_value : "open";
}

/// That of the first vendor with a GPU; empty for none.
inline std::string driver_error(const Snapshot& snapshot) {
  for (const auto& backend : backends()) {
    if (!backend.owns_any(snapshot.gpus)) continue;

    const auto driver = driver_of(snapshot, backend);
    const auto outcome = driver.answer.outcome;
    if (outcome == Outcome::answered || outcome == Outcome::not_asked) return {};
    return outcome == Outcome::error ? std::to_string(driver.answer.code) : to_string(outcome);
  }
  return {};
}

inline void add_gpu_traits(const Snapshot& snapshot, Traits& traits) {
  auto gpus = counted_gpus(snapshot);
  std::sort(gpus.begin(), gpus.end(), [](const Gpu* a, const Gpu* b) { return a->name < b->name; });
  std::size_t instances = 0;
  for (const auto* gpu : gpus) instances += gpu->mig_instances.size();

  traits.push_back({"GPU models", describe_gpus(gpus)});
  traits.push_back({"MIG instances", instances == 0 ? "" : std::to_string(instances)});
  for (const auto& backend : backends()) {
    if (backend.traits == nullptr) continue;
    for (const auto& row : backend.traits(snapshot)) traits.push_back({row.label, row.text});
  }

  traits.push_back({"device nodes", device_access(snapshot)});
  for (const auto& backend : backends())
    if (*backend.library_name != '\0')
      traits.push_back({backend.library_name, library_text(driver_of(snapshot, backend).library)});
  traits.push_back({"driver error", gpus.empty() ? "" : driver_error(snapshot)});
}

/// Some are there already, as keys of `get`.
inline void add_library_traits(const Snapshot& snapshot, Traits& traits) {
  for (const auto& backend : backends()) {
    for (const auto& library : backend.libraries) {
      const auto key = lower(library.name);
      if (std::any_of(traits.begin(), traits.end(), [&](const Trait& trait) { return trait.key == key; })) continue;

      const auto& copy = library.in(snapshot).loaded;
      const auto& version = copy.or_empty().version;
      traits.push_back({key, fact_text(copy, version.empty() ? unknown_value : version)});
    }
  }
}

inline void add_software_traits(const Snapshot& snapshot, Traits& traits) {
  const auto& python = snapshot.python.interpreter;
  const auto& version = python.or_empty().version;
  const auto interpreter = snapshot.paste.is_given() ? version : cat(version, " at ", python.or_empty().path);
  const Host& host = snapshot.host;
  traits.insert(traits.end(),
                {{"Python", fact_text(python, interpreter)},
                 {"OS", fact_text(host.os)},
                 {"kernel", fact_text(host.kernel)},
                 {"CPU", host.machine},
                 {"libstdc++", fact_text(snapshot.glibc.libstdcxx)},
                 {"container", join(snapshot.surroundings.containers, ", ")},
                 {"scheduler", snapshot.surroundings.in_job ? snapshot.surroundings.scheduler + " job" : ""},
                 {"CPU count", fact_text(host.cpus, std::to_string(host.cpus.or_empty()))},
                 {"memory", fact_text(host.memory_mib, rounded_size(host.memory_mib.or_empty()))}});
  for (const auto& compiler : snapshot.toolchain.host_compilers)
    if (has(compiler.chosen_by, "PATH")) traits.push_back({compiler.family, compiler.version});
  for (const auto& package : snapshot.python.packages) {
    if (package.name != "torch")
      traits.push_back({package.name, package.version.empty() ? "installed" : package.version});
    if (package.role == Role::framework)
      traits.push_back({package.name + " build", trim(cat(to_string(package.build), " ", package.built_with, " ",
                                                          join(package.arch_list, " ")))});
  }
}

/// What Linux alone has is absent, and not unknown.
inline void make_windows_traits(const Snapshot& snapshot, Traits& traits) {
  for (auto& trait : traits) {
    if (one_of(trait.key, {"device nodes", "module flavour", "libstdc++"})) trait.value.clear();
    if (trait.key == "libcuda") trait.key = "nvcuda";
    if (trait.key == "kernel") trait.key = "Windows build";
    if (trait.key == "msvc") trait.key = "MSVC";
    trait.value = with_backslashes(trait.value);
  }

  Strings problems;
  for (const auto& adapter : snapshot.windows.adapters)
    if (adapter.problem != 0) add_once(problems, problem_summary(adapter));
  const auto& runtime = snapshot.windows.vc_runtime;
  traits.push_back({"adapter problem", join(problems, "; ")});
  traits.push_back({"Visual C++ runtime", fact_text(runtime, copy_summary(runtime.or_empty()))});
}

/// `report` has been redacted, so that two homes compare as equal. A key that is absent has the value "none".
inline Traits traits_of(const Report& report) {
  Traits traits;
  for (const auto& key : all_keys()) {
    const auto values = key.read(report);
    const auto text = join(values.or_empty(), ", ");
    traits.push_back(
        {key.name, fact_text(values, key.type == KeyType::size ? rounded_size(to_number(text).value_or(0)) : text)});
  }
  Strings codes;
  for (const auto& finding : report.findings)
    if (finding.severity != Severity::note) add_once(codes, finding.code);
  traits.insert(traits.begin() + 1, {"findings", join(codes, ", ")});
  add_gpu_traits(report.snapshot, traits);
  add_library_traits(report.snapshot, traits);
  add_software_traits(report.snapshot, traits);
  for (auto& row : network_traits(report.snapshot, unknown_value)) traits.push_back({row.label, std::move(row.text)});
  for (const auto& [name, value] : report.snapshot.surroundings.variables) {
    // Which devices a mask names differs by job and by node; how many is the key `gpus`.
    const bool harmless_mask = ends_with(name, "_VISIBLE_DEVICES") && !has(codes, "visibility-mask-hides-gpu") &&
                               !has(codes, "no-gpu-allocated");
    if (!harmless_mask && name != "SLURM_GPUS_ON_NODE")
      traits.push_back({name, value.empty() ? "set, and empty" : value});
  }
  for (const auto& [name, value] : report.snapshot.extra) traits.push_back({extra_key_prefix + name, value});
  if (is_windows(report.snapshot)) make_windows_traits(report.snapshot, traits);
  for (auto& trait : traits)
    if (trait.value.empty()) trait.value = no_value;
  return traits;
}

/// Judged by this release, and free of names.
inline Report comparable(const Report& report) { return redacted(judge_snapshot(report.snapshot)); }

}  // namespace detail
ENVPROBE_END_NAMESPACE
