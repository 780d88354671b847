// The one table of keys, for `get` and for requirements.
#pragma once

#include "envprobe/detail/base/linux_folders.hpp"
#include "envprobe/detail/base/usage_error.hpp"
#include "envprobe/detail/checks/diagnose.hpp"
#include "envprobe/detail/keys/key.hpp"
#include "envprobe/detail/network/choice.hpp"
#include "envprobe/detail/vendors/built_in/keys.hpp"
#include "envprobe/model/options.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// Why the list of GPUs may be short or wrong; empty when it is whole.
inline std::string why_gpu_list_unsure(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  bool driver_answered = false;
  for (const auto& backend : backends())
    driver_answered = driver_answered || driver_of(snapshot, backend).answer.count > 0;

  for (const auto& file : snapshot.unreadable)
    if (describes_pci_bus(file.path) && !snapshot.target_given && !driver_answered) return describe(file);
  return unknown_word_in(snapshot, false);
}

inline Values read_archs(const Report& report, const GpuList& gpus) {
  if (gpus.empty()) return without_gpus(report);
  if (const auto reason = why_gpu_list_unsure(report); !reason.empty()) return not_examined(reason);

  // In a sandbox only the driver can name a GPU, and it names none that a mask hides.
  const bool any_named = !archs_of(gpus).empty();
  for (const auto* gpu : gpus)
    if (gpu->arch.empty() && !(any_named && gpu->usable == false && gpu->pci_id.empty()))
      return not_examined(cat("neither the driver nor the table of PCI ids gives the target of ", gpu->name,
                              gpu->pci_id.empty() ? "" : " " + gpu->pci_id));
  return found(archs_of(gpus), "the GPUs");
}

/// Those that it lists, and that its masks leave.
inline Values read_pasted_gpu_count(const Report& report) {
  if (report.snapshot.paste.gpu_available == false) return one_value("0", "torch's answer");
  const auto listed_gpus = counted_gpus(report.snapshot);
  if (listed_gpus.empty()) return without_gpus(report);
  if (is_placeholder(*listed_gpus.front())) return not_examined("collect_env names only the first GPU");
  return one_value(std::to_string(usable_gpus(report.snapshot).size()), "the paste");
}

inline Values read_gpu_count(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  if (snapshot.paste.is_given() && !snapshot.target_given) return read_pasted_gpu_count(report);

  const auto gpus = counted_gpus(snapshot);
  int count = 0;
  for (const auto& evaluation : judge_vendors(snapshot)) {
    if (const auto* blocker = evaluation.blocker()) {
      if (blocker->diagnostic.may_yet_work) return failed(blocker->diagnostic.evidence.front());
      continue;
    }
    for (const auto& link : evaluation.chain)
      if (link.state == LinkState::unknown && &link != &evaluation.chain.back()) return not_examined(link.detail);
    const auto own = of_backend(gpus, *evaluation.backend);
    auto visible = driver_of(snapshot, *evaluation.backend).visibility.visible;
    if (snapshot.target_given && !is_placeholder(*own.front())) visible = static_cast<int>(own.size());
    if (!visible) return not_examined("only the driver can count the GPUs here");
    count += *visible;
    for (const auto& gpu : snapshot.gpus)
      if (!snapshot.target_given && evaluation.backend->owns(gpu) && gpu.usable == true &&
          is_display_only(snapshot, gpu))
        --count;
  }
  return one_value(std::to_string(count), "the GPUs");
}

inline Values read_vram(const Report& report) {
  std::optional<std::uint64_t> smallest;
  for (const auto* gpu : described_gpus(report.snapshot)) {
    if (!gpu->memory_mib) return not_examined(cat("only the driver knows the memory of ", gpu->name));
    if (!gpu->mig_instances.empty() && report.snapshot.paste.is_given())
      return not_examined(cat(gpu->name, " is divided, and a program gets only an instance's memory"));
    smallest = std::min(smallest.value_or(UINT64_MAX), *gpu->memory_mib);
  }

  // A slice, such as a MIG instance, has only a part of its card's.
  for (const auto& backend : backends()) {
    if (backend.is_slice == nullptr) continue;
    const auto driver = driver_of(report.snapshot, backend);
    for (const auto& device : driver.answer.devices)
      if (smallest && device.memory_mib && backend.is_slice(device)) smallest = std::min(*smallest, *device.memory_mib);
  }
  return smallest ? one_value(std::to_string(*smallest), "the GPUs") : without_gpus(report);
}

/// Whether every usable GPU has matrix units for a type.
inline Values read_precision(const Report& report, std::string_view precision) {
  const auto gpus = described_gpus(report.snapshot);
  if (gpus.empty()) return without_gpus(report);

  std::string unknown;
  for (const auto* gpu : gpus) {
    if (has(gpu->precisions, precision)) continue;
    if (is_built_in_target(gpu->arch)) return one_value("no", "the GPUs");
    unknown = gpu->name;
  }
  return unknown.empty() ? one_value("yes", "the GPUs")
                         : not_examined(cat("the tables do not say what ", unknown, " has"));
}

/// bfloat16 needs no loss scaling. Without matrix units for it, float16 is no faster, and on Pascal far slower.
inline Values read_dtype(const Report& report) {
  for (const auto& [precision, dtype] : {std::pair{"bf16", "bfloat16"}, std::pair{"fp16", "float16"}}) {
    auto has_it = read_precision(report, precision);
    if (!has_it) return has_it;
    if (has_it->front() == "yes") return one_value(dtype, has_it.detail);
  }
  return one_value("float32", "the GPUs");
}

inline Values read_driver(const Report& report) {
  const auto gpus = counted_gpus(report.snapshot);
  const Backend& backend = first_backend_of(gpus);
  const auto module = driver_of(report.snapshot, backend).module;
  if (module && module->flavour == "in-tree")
    return absent(cat("the kernel's own ", backend.module, " has no version"));
  const char* lack = is_windows(report.snapshot) ? "the GPU has no working driver" : "no kernel module is loaded";
  return module.state == State::absent ? absent(lack) : text_of(module, module.or_empty().version);
}

inline Values read_glibc(const Report& report) {
  if (is_windows(report.snapshot)) return absent("Windows has no glibc");
  const auto& version = report.snapshot.glibc.version;
  return text_of(version, version.or_empty());
}

inline Values read_shm(const Report& report) {
  if (is_windows(report.snapshot)) return absent("Windows has no file system for shared memory");
  const auto& size = report.snapshot.host.shm_mib;
  return text_of(size, std::to_string(size.or_empty()));
}

inline Values read_interface(const Report& report) {
  const auto& names = report.snapshot.network.socket_interfaces;
  if (names.state == State::absent) return absent(cat("no interface is left by ", names.detail));
  if (!names || names->empty())
    return not_examined(names.detail.empty() ? "the network was not examined" : names.detail);
  return one_value(names->front(), names.detail);
}

inline Values read_rdma(const Report& report) {
  const auto& hcas = report.snapshot.network.hcas;
  if (!hcas) return not_examined(hcas.detail.empty() ? "the network was not examined" : hcas.detail);
  return one_value(std::to_string(report.snapshot.network.rdma_ports.size()), hcas.detail);
}

inline Values not_installed(const Snapshot& snapshot) {
  if (snapshot.paste.is_given()) return not_examined(not_in_paste);
  const auto& interpreter = snapshot.python.interpreter;
  for (const auto& file : snapshot.unreadable)
    if (bears_on_software(file)) return not_examined(describe(file));
  return interpreter ? absent("it is not installed for " + interpreter->path) : text_of(interpreter, "");
}

inline Values read_torch(const Report& report) {
  const auto* torch = installed_torch(report.snapshot);
  return torch != nullptr ? text_of(found(0, torch->path), torch->version) : not_installed(report.snapshot);
}

inline Values read_distribution(const Report& report, const std::string& name) {
  const Python& python = report.snapshot.python;
  const auto wanted = name + "==";
  for (const auto& entry : python.distributions.or_empty())
    if (starts_with(entry, wanted)) return text_of(found(0, "the record of " + name), entry.substr(wanted.size()));

  // A package may have no record, and an older report lists only those that use a GPU.
  for (const auto& package : python.packages)
    if (distribution_name(package.distribution) == name) return text_of(found(0, package.path), package.version);
  if (python.interpreter && !python.distributions) return not_examined("the report does not list every package");
  return not_installed(report.snapshot);
}

inline Values read_extra(const Report& report, const std::string& name) {
  for (const auto& [key, value] : report.snapshot.extra)
    if (lower(key) == name) return one_value(value, "a probe from outside envprobe");
  return not_examined("no probe has given it");
}

inline constexpr const char* extra_key_prefix = "extra.";
inline constexpr const char* extra_key_meaning = "what a probe of your own found: extra.scratch.mounted";
inline constexpr const char* distribution_key_prefix = "pkg.";
inline constexpr const char* distribution_key_meaning = "an installed distribution's version: pkg.triton";

inline const std::vector<VendorKeys>& vendor_keys() {
  static const auto list = built_in_keys();
  return list;
}

inline std::vector<Key> list_keys_in_order() {
  using R = const Report&;
  std::vector<Key> keys;
  const auto add = [&](const std::vector<Key>& more) { keys.insert(keys.end(), more.begin(), more.end()); };

  add({
      {"status", KeyType::word, true, [](R r) { return one_value(to_string(r.status), "the verdict"); },
       "the verdict: ok, broken or unknown"},
      {"arch", KeyType::arch, true, [](R r) { return read_archs(r, counted_gpus(r.snapshot)); },
       "distinct targets of the GPUs present, ascending", Depth::targets},
      {"gpus", KeyType::count, true, read_gpu_count, "how many GPUs this process can use"},
      {"driver", KeyType::version, true, read_driver, "the kernel driver's version"},
  });
  for (const auto& vendor : vendor_keys()) add(vendor.releases);
  for (const auto& vendor : vendor_keys()) add(vendor.libraries);

  add({
      {"glibc", KeyType::version, false, read_glibc, "glibc's version"},
      {"torch", KeyType::version, false, read_torch, "torch's version"},
      {"bf16", KeyType::yes_or_no, true, [](R r) { return read_precision(r, "bf16"); },
       "yes when every usable GPU has bfloat16 in hardware"},
      {"fp8", KeyType::yes_or_no, true, [](R r) { return read_precision(r, "fp8"); },
       "yes when every usable GPU has 8-bit floats in hardware"},
      {"dtype", KeyType::word, true, read_dtype,
       "the best type for training on every usable GPU: bfloat16, float16 or float32"},
  });
  for (const auto& vendor : vendor_keys()) add(vendor.abilities);

  add({
      {"vram", KeyType::size, true, read_vram, "the smallest GPU memory, in MiB"},
      {"shm", KeyType::size, false, read_shm, "the size of /dev/shm, in MiB"},
      {"interface", KeyType::word, false, read_interface, "the interface that NCCL or RCCL would meet over",
       Depth::keys},
      {"rdma", KeyType::count, false, read_rdma, "how many RDMA ports it could use", Depth::keys},
  });
  return keys;
}

inline const std::vector<Key>& all_keys() {
  static const auto keys = list_keys_in_order();
  return keys;
}

inline Key find_key(std::string_view typed) {
  const auto name = lower(trim(typed));
  if (starts_with(name, distribution_key_prefix)) {
    const auto distribution = distribution_name(after(name, "."));
    if (distribution.empty()) throw UsageError(cat("the key '", typed, "' names no package. Write, say, pkg.triton."));
    return {distribution_key_prefix + distribution, KeyType::version, false,
            [distribution](const Report& report) { return read_distribution(report, distribution); },
            distribution_key_meaning};
  }

  if (starts_with(name, extra_key_prefix)) {
    const auto read = [field = after(name, ".")](const Report& report) { return read_extra(report, field); };
    return {name, KeyType::any, false, read, extra_key_meaning};
  }

  Strings names;
  for (const auto& key : all_keys()) {
    if (key.name == name) return key;
    names.push_back(key.name);
  }
  names.push_back(cat(distribution_key_prefix, "NAME"));
  throw unknown_name("key", typed, names);
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
