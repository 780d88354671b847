// What the probes would find if a set of releases were installed, as far as the tables tell.
#pragma once

#include "envprobe/detail/paste/packages.hpp"
#include "envprobe/detail/repair/framework_offers.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// The releases, and what the machine adds to them.
struct PackageSet {
  ListedPackages all;
  std::string machine{};
  std::string glibc{};
  int system_cuda = 0;  ///< The major of the CUDA libraries that an image has; 0 for none.
  bool system_cudnn = false;
  bool may_be_cut = false;  ///< As by grep, so it does not show that a package is absent.
  bool windows = false;
  Strings movable{};    ///< Left by an earlier install, so a requirement that excludes one replaces it.
  std::string index{};  ///< The folder of PyTorch's index that a required torch comes from; empty for PyPI.

  void remove(const std::string& name) {
    all.erase(std::remove_if(all.begin(), all.end(), [&](const ListedPackage& each) { return each.name == name; }),
              all.end());
    movable.erase(std::remove(movable.begin(), movable.end(), name), movable.end());
  }
  const ListedPackage* find(std::string_view name) const { return find_listed(all, name); }
  bool provides(const std::string& soname, int cuda_major) const {
    const auto wheel = wheel_for(soname, cuda_major);
    const bool is_systems = system_cuda == cuda_of_wheel(wheel) && (system_cudnn || !starts_with(soname, "libcudnn"));
    return wheel.empty() || is_systems || find(wheel) != nullptr;
  }
};

/// The row of the very file; null where the table has only another build of that release, or none.
inline const WheelRelease* inspected_row(const ListedPackage& entry, const PackageSet& set) {
  if (!is_x86(set.machine) || set.windows) return nullptr;
  if (!entry.build.empty()) {
    Package tagged;
    take_build_from_tag(entry, tagged);
    return find_conda_build(entry.name, entry.version, tagged.built_with);
  }

  const auto* row = find_wheel(entry.name, entry.version);
  const auto tag = local_tag(entry.version);
  return row != nullptr && (tag.empty() || (contains(row->cuda, ".") && tag == index_of_cuda(row->cuda))) ? row
                                                                                                          : nullptr;
}

inline void need_libraries(const PackageSet& set, const Strings& sonames, bool at_import, Package& package) {
  for (const auto& soname : sonames) {
    if (set.provides(soname, major_of(package.built_with))) continue;
    UnmetNeed need{Need::library, soname, cat(package.name, " ", package.version)};
    need.at_import = at_import;
    package.unmet_needs.push_back(std::move(need));
  }
}

inline void need_glibc(const PackageSet& set, const WheelRelease& row, Package& package) {
  if (set.glibc.empty() || at_least(set.glibc, row.glibc)) return;
  package.unmet_needs.push_back(
      {Need::symbol_version, cat("GLIBC_", row.glibc), cat(row.name, " ", row.version), "glibc " + set.glibc});
}

/// The kernels that every convolution goes through. `part` is as for `code_of`.
inline void add_cudnn_code(const PackageSet& set, std::string_view part, Package& package) {
  const auto* cudnn = set.find("nvidia-cudnn-cu" + first_parts(package.built_with, 1));
  const auto* row = cudnn != nullptr ? inspected_row(*cudnn, set) : nullptr;
  if (row == nullptr || package.code.empty()) return;
  for (auto& file : code_of(*row, part)) package.code.push_back(std::move(file));
}

/// The least cuDNN that a release's requirements allow.
inline std::string cudnn_floor(const WheelRelease& row) {
  for (const auto& need : dependencies_in(cat(row.needs, " ", row.extra_needs)))
    if (starts_with(need.name, "nvidia-cudnn"))
      return first_parts(leading_version(after(need.specifier, "=").substr(contains(need.specifier, "==") ? 1 : 0)), 3);
  return {};
}

/// PyPI's wheels have no tag. For Windows they are for the CPU alone, and for Arm they were before 2.11.
inline void take_build_of_pypi(const PackageSet& set, Package& torch) {
  const auto* indexes = indexes_of_torch(torch.version);
  if (set.windows || (!is_x86(set.machine) && !at_least(torch.version, "2.11"))) {
    torch.build = Build::cpu;
    return;
  }

  torch.built_with = indexes != nullptr && *indexes->pypi != '\0' ? capability(cat("sm_", after(indexes->pypi, "cu")))
                                                                  : cuda_of_runtime_wheel(set.all);
  if (!torch.built_with.empty()) torch.build = Build::cuda;
}

/// What torch.cuda.get_arch_list() gives: the targets of most of its sources. A few have further ones of their own.
inline Strings declared_targets(const CodeFile& library) {
  const auto is_smaller = [](const CodeGroup& a, const CodeGroup& b) { return a.containers < b.containers; };
  const auto most = std::max_element(library.groups.begin(), library.groups.end(), is_smaller);
  return most != library.groups.end() ? most->targets : Strings();
}

inline Package described_torch(const PackageSet& set, const ListedPackage& entry) {
  auto torch = package_of_entry(entry, "torch", Role::framework);
  take_build_from_tag(entry, torch);
  const bool is_wheel = entry.build.empty() && is_release(entry.version);
  if (is_wheel && local_tag(entry.version).empty()) take_build_of_pypi(set, torch);

  const auto* row = inspected_row(entry, set);
  if (row != nullptr) {
    torch.build = Build::cuda;
    torch.built_with = row->cuda;
    torch.code = code_of(*row);
    if (!torch.code.empty()) torch.arch_list = declared_targets(torch.code.front());
    torch.cudnn_wanted = cudnn_floor(*row);
    torch.needs_examined = true;
    need_glibc(set, *row, torch);
    if (local_tag(entry.version).empty()) need_libraries(set, words(row->links), true, torch);
  } else if (is_wheel && vendor_of(torch)) {
    torch.arch_list = published_targets(torch, set.machine, set.windows);
    if (!torch.arch_list.empty())
      torch.code = {{cat("PyTorch's wheel of ", torch.version, ", by its documents,"), {{torch.arch_list, "", 1}}}};
  }
  add_cudnn_code(set, "libcudnn_ops", torch);
  return torch;
}

/// What keeps an extension from loading beside a torch. `row` is of its release, and may be of another build.
inline void compare_release_with_torch(const PackageSet& set, const WheelRelease& row, const Package& torch,
                                       Package& package) {
  const auto title = cat(package.name, " ", package.version);
  const Offer beside{"torch", public_version(torch.version), "",
                     torch.build == Build::cuda ? first_parts(torch.built_with, 2) : ""};
  const bool for_other_cuda =
      torch.build == Build::cuda && package.build == Build::cuda && !shares_cuda_with(row, package.built_with, beside);
  if (for_other_cuda && !set.windows && major_of(package.built_with) == major_of(row.cuda))
    need_libraries(set, words(row.links), true, package);

  const bool torch_is_known = find_wheel("torch", torch.version) != nullptr && is_release(torch.version);
  const bool is_pinned_to_it = first_parts(package.torch_wanted, 2) == first_parts(torch.version, 2);
  const bool links_torch = *row.torch != '\0' || !package.torch_wanted.empty();
  // Which torch defines its symbols was seen on Linux. On Windows, only its own pin is held against it.
  const bool symbols_are_known = !set.windows || !package.torch_wanted.empty();
  if (torch_is_known && symbols_are_known && links_torch && !is_pinned_to_it && !has(words(row.torch), beside.version))
    package.unmet_needs.push_back({Need::torch_symbol, "symbols", title});

  if (for_other_cuda && package.unmet_needs.empty() && is_torch_companion(package.name))
    package.unmet_needs.push_back(
        {Need::package_version, "CUDA " + package.built_with, title, "torch", "for CUDA " + torch.built_with});
}

inline void describe_bitsandbytes(const WheelRelease& row, const Package& torch, Package& package) {
  if (torch.build != Build::cuda) return;
  package.code = bitsandbytes_code(row, torch.built_with);
  if (!package.code.empty()) return;

  UnmetNeed need{Need::library,
                 cat("libbitsandbytes_cuda", replace_all(first_parts(torch.built_with, 2), ".", ""), ".so"),
                 "bitsandbytes " + package.version};
  need.at_import = false;
  package.unmet_needs.push_back(std::move(need));
}

/// flash-attn's own wheels are tagged "+cu12torch2.8cxx11abiTRUE".
inline void take_torch_from_tag(const PackageSet& set, const ListedPackage& entry, const Package& torch,
                                Package& package) {
  const auto tag = local_tag(entry.version);
  package.torch_wanted = leading_version(after(tag, "torch"));
  if (package.torch_wanted.empty()) return;

  package.built_with = starts_with(tag, "cu") ? tag.substr(2, 2) : "";
  if (first_parts(package.torch_wanted, 2) != first_parts(torch.version, 2)) {
    package.unmet_needs.push_back({Need::torch_symbol, "symbols", cat(package.name, " ", package.version)});
  } else if (!package.built_with.empty() && torch.build == Build::cuda &&
             major_of(package.built_with) != major_of(torch.built_with)) {
    const auto soname = "libcudart.so." + package.built_with;
    package.unmet_needs.push_back(
        {Need::library, set.windows ? dll_of_soname(soname) : soname, cat(package.name, " ", package.version)});
  }
}

/// Nothing for a release without binaries.
inline std::optional<Package> described_extension(const PackageSet& set, const ListedPackage& entry,
                                                  const Package& torch) {
  const auto* release = entry.build.empty() ? find_wheel(entry.name, entry.version) : nullptr;
  if (release != nullptr && *release->code == '\0' && *release->torch == '\0') return std::nullopt;

  auto package = is_torch_companion(entry.name) && release == nullptr
                     ? pasted_companion(entry, torch)
                     : package_of_entry(entry, replace_all(entry.name, "-", "_"), Role::torch_extension);
  take_build_from_tag(entry, package);
  if (package.build == Build::cpu) package.build = Build::unknown;
  const auto* row = inspected_row(entry, set);
  if (entry.name == "bitsandbytes" && row != nullptr) {
    describe_bitsandbytes(*row, torch, package);
    package.needs_examined = true;
    return package;
  }

  if (row != nullptr && *row->cuda != '\0') {
    package.build = Build::cuda;
    package.built_with = row->cuda;
    package.code = code_of(*row);
    need_glibc(set, *row, package);
  }
  package.needs_examined = row != nullptr;
  if (release == nullptr) take_torch_from_tag(set, entry, torch, package);
  if (release == nullptr && is_torch_companion(entry.name) && is_release(torch.version))
    package.torch_wanted = torch_for_companion(entry);
  if (release == nullptr) return package;

  if (is_release(torch.version)) package.torch_wanted = leading_version(after(release->needs, "torch=="));
  compare_release_with_torch(set, *release, torch, package);
  // xformers warns, and goes on without its kernels.
  for (auto& need : package.unmet_needs) need.at_import = entry.name != "xformers";
  return package;
}

/// The distribution that tells a framework's build: a GPU one before a plain one.
inline const ListedPackage* entry_of_framework(const PackageSet& set, const std::string& name) {
  const ListedPackage* plain = nullptr;
  for (const auto& entry : set.all) {
    if (framework_of(entry.name) != name || ends_with(entry.name, "-pjrt")) continue;
    const bool is_for_gpus =
        contains(entry.name, "-cuda") || contains(entry.name, "-gpu") || contains(entry.name, "-rocm");
    if (is_for_gpus) return &entry;
    if (plain == nullptr || entry.name == "jaxlib") plain = &entry;
  }
  return plain;
}

inline void take_build_from_name(const PackageSet& set, const ListedPackage& entry, Package& package) {
  take_build_from_tag(entry, package);
  if (contains(entry.name, "-rocm")) package.build = Build::rocm;
  if (contains(entry.name, "-cuda")) package.built_with = leading_version(after(entry.name, "-cuda")).substr(0, 2);
  if (contains(entry.name, "-cuda")) package.build = Build::cuda;

  const bool is_plain_wheel =
      entry.build.empty() && local_tag(entry.version).empty() && !(set.may_be_cut && package.name == "jax");
  if (is_plain_wheel && one_of(entry.name, {"jax", "jaxlib", "onnxruntime", "tensorflow-cpu"}))
    package.build = Build::cpu;
  if (const auto* cuda = set.find("cuda-version"); cuda != nullptr && entry.name == "cupy") {
    package.build = Build::cuda;
    package.built_with = cuda->version;
  }
}

/// PyTorch's CUDA builds for Windows bring NVIDIA's libraries, which `import torch` loads for the whole process.
inline bool torch_brings_cuda(const PackageSet& set, int cuda_major) {
  const auto* entry = set.find("torch");
  Package torch;
  if (entry != nullptr) take_build_from_tag(*entry, torch);
  return torch.build == Build::cuda && major_of(torch.built_with) == cuda_major;
}

/// A release has the same CUDA major as on Linux. Its GPU targets there were not inspected.
inline void describe_for_windows(const PackageSet& set, const ListedPackage& entry, Package& package) {
  if (needs_wsl(package.name, package.version)) {
    package.build = Build::cpu;
    package.built_with.clear();
    package.unmet_needs.clear();
    return;
  }

  const auto* row =
      entry.build.empty() && package.name == "onnxruntime" ? find_wheel(entry.name, entry.version) : nullptr;
  if (row == nullptr || cuda_major_of(*row) == 0) return;
  package.build = Build::cuda;
  package.built_with = std::to_string(cuda_major_of(*row));

  Strings dlls;
  for (const auto& soname : words(row->links))
    if (starts_with_any(soname, {"libcublas", "libcudnn"})) dlls.push_back(dll_of_soname(soname));
  if (!torch_brings_cuda(set, cuda_major_of(*row))) need_libraries(set, dlls, false, package);
  if (package.unmet_needs.empty()) package.found_if_preloaded = std::move(dlls);
}

inline std::optional<Package> described_framework(const PackageSet& set, const std::string& name) {
  const auto* entry = entry_of_framework(set, name);
  if (entry == nullptr) return std::nullopt;

  const auto* jaxlib = name == "jax" ? set.find("jaxlib") : nullptr;
  auto package = package_of_entry(jaxlib != nullptr ? *jaxlib : *entry, name, Role::framework);
  take_build_from_name(set, *entry, package);
  if (jaxlib != nullptr && package.build == Build::cuda && Version(entry->version) != Version(jaxlib->version))
    package.unmet_needs.push_back({Need::package_version, "jaxlib " + entry->version, entry->name, "the pinned one",
                                   "jaxlib " + jaxlib->version, "", "", false});

  if (set.windows) describe_for_windows(set, *entry, package);
  const auto* row = entry->build.empty() ? inspected_row(*entry, set) : nullptr;
  if (row == nullptr || cuda_major_of(*row) == 0) return package;
  package.build = Build::cuda;
  package.built_with = std::to_string(cuda_major_of(*row));
  package.code = framework_code(*row);
  package.needs_examined = true;
  if (name == "jax") package.cudnn_wanted = cudnn_floor(*row);
  need_glibc(set, *row, package);

  auto sonames = words(row->links);
  for (const auto& library :
       name == "jax" || name == "tensorflow" ? words("cudart cublas cusparse cufft cusolver cudnn") : Strings())
    add_once(sonames, cuda_soname(library, package));
  if (name == "cupy") sonames = {cuda_soname("nvrtc", package)};
  need_libraries(set, sonames, false, package);
  if (name == "onnxruntime" && package.unmet_needs.empty() && set.system_cuda != major_of(package.built_with))
    package.found_if_preloaded = std::move(sonames);
  if (name != "cupy") add_cudnn_code(set, "", package);
  return package;
}

/// Adds what an installer would, for a release's exact pins. Of a range, it takes the table's newest for cuDNN, and
/// names those on torch and its extensions in `open`.
inline void add_required(const ListedPackage& entry, const Strings& extras, PackageSet& set, Strings& open) {
  std::vector<Dependency> needs;
  const auto cuda =
      std::find_if(extras.begin(), extras.end(), [](const std::string& each) { return starts_with(each, "cuda1"); });
  const auto pin = "==" + entry.version;
  if (entry.name == "jax") needs.push_back({"jaxlib", pin});
  if (entry.name == "jax" && !set.windows && (cuda != extras.end() || has(extras, "cuda"))) {
    const auto family = cuda != extras.end() ? "jax-" + cuda->substr(0, 6) : "jax-cuda12";
    const bool uses_system = cuda != extras.end() && ends_with(*cuda, "-local");
    needs.push_back({family + "-plugin", pin, uses_system ? Strings() : Strings{"with-cuda"}});
    needs.push_back({family + "-pjrt", pin});
  }

  if (const auto* row = find_wheel(entry.name, entry.version); row != nullptr && entry.build.empty()) {
    const auto own_extras = words(row->extras);
    const bool has_extra =
        std::any_of(extras.begin(), extras.end(), [&](const std::string& each) { return has(own_extras, each); });
    // torch requires NVIDIA's wheels on Linux alone.
    const bool brings_nvidias = set.windows ? entry.name != "torch" : inspected_row(entry, set) != nullptr;
    for (auto& need : dependencies_in(cat(row->needs, " ", has_extra ? row->extra_needs : "")))
      if (brings_nvidias || !starts_with(need.name, "nvidia-")) needs.push_back(std::move(need));
  }

  for (const auto& need : needs) {
    const auto* earlier = has(set.movable, need.name) ? set.find(need.name) : nullptr;
    if (earlier != nullptr && !meets_specifier(earlier->version, need.specifier)) set.remove(need.name);
    if (const auto* present = set.find(need.name)) {
      if (!need.extras.empty()) add_required(ListedPackage(*present), need.extras, set, open);
      continue;
    }
    ListedPackage added{need.name, exact_pin(need.specifier)};
    for (const auto* row :
         added.version.empty() && starts_with(need.name, "nvidia-cudnn") ? releases_of(need.name) : ReleaseList())
      if (added.version.empty() && meets_specifier(row->version, need.specifier)) added.version = row->version;

    if (added.version.empty() && !starts_with(need.name, "nvidia-")) {
      add_once(open, cat(entry.name, " ", entry.version, " requires ", need.name, need.specifier));
      continue;
    }
    if (!set.index.empty() && (need.name == "torch" || is_torch_companion(need.name))) added.version += "+" + set.index;
    set.all.push_back(added);
    add_required(added, need.extras, set, open);
  }
}

inline std::vector<Package> described_packages(const PackageSet& set) {
  std::vector<Package> packages;
  const auto* torch_entry = set.find("torch");
  if (torch_entry != nullptr) packages.push_back(described_torch(set, *torch_entry));
  for (const char* name : {"jax", "tensorflow", "cupy", "onnxruntime"})
    if (auto package = described_framework(set, name)) packages.push_back(std::move(*package));

  for (const auto& entry : set.all) {
    const bool is_extension = has(known_extensions(), entry.name) || entry.name == "flash-attn";
    if (torch_entry == nullptr || !is_extension) continue;
    if (auto package = described_extension(set, entry, packages.front())) packages.push_back(std::move(*package));
  }
  return packages;
}

/// The cuDNN that the first framework would load.
inline void describe_cudnn(const PackageSet& set, Snapshot& snapshot) {
  const auto* framework = first_framework(snapshot);
  const auto* wheel =
      framework != nullptr ? set.find("nvidia-cudnn-cu" + first_parts(framework->built_with, 1)) : nullptr;
  snapshot.cudnn.others.clear();
  snapshot.cudnn.loaded = not_examined("no wheel of it is listed");
  if (wheel == nullptr || wheel->version.empty() || (set.windows && framework->name == "torch")) return;

  LibraryCopy copy;
  copy.path = wheel->name;
  copy.version = first_parts(wheel->version, 3);
  snapshot.cudnn.loaded = found(copy, "its pin");
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
