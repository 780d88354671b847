// What has to change with one choice of torch: its extensions, the other frameworks, and their libraries.
#pragma once

#include "envprobe/detail/repair/solution.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

class Attempt {
 public:
  /// `new_torch` is null to keep the installed one, or to do without.
  Attempt(const Stack& stack, const Offer* new_torch)
      : stack_(stack), moves_(new_torch != nullptr), requirements_(stack.requirements) {
    if (moves_ || stack.c.torch != nullptr) torch_ = moves_ ? *new_torch : kept_torch(stack);
    if (!moves_) return;

    Change change{torch_, "torch"};
    change.afresh = stack.c.torch != nullptr && stack.is_unfit(*stack.c.torch);
    // On Windows, torch brings NVIDIA's libraries itself.
    if (!stack.platforms.windows) change.removals = wheels_in_the_way(major_of(torch_.cuda), "torch");
    take(std::move(change), change_cost::torch);
  }

  /// Nothing where it costs too much, or an installed package's requirement rules this torch out. `clash` then says
  /// which.
  std::optional<Solution> solve(std::string& clash, int cost_to_beat = INT32_MAX) {
    for (const auto& member : torch_.name.empty() ? std::vector<Member>() : stack_.extensions) {
      settle_extension(member);
      if (solution_.cost >= cost_to_beat) return std::nullopt;
    }
    if (const auto* objection = moves_ ? objection_to(requirements_, "torch", torch_.version) : nullptr) {
      clash = stack_.describe(*objection);
      return std::nullopt;
    }

    if (moves_) settle_triton();
    for (const auto& member : stack_.frameworks) settle_framework(member);
    for (const auto& package : stack_.c.snapshot.python.packages)
      if (!is_replaced(package)) settle_libraries(package);
    return std::move(solution_);
  }

 private:
  void take(Change change, int cost) {
    const auto is_outdated = [&](const DeclaredRequirement& each) {
      return each.of == change.offer.name || has(change.removals, each.of);
    };
    requirements_.erase(std::remove_if(requirements_.begin(), requirements_.end(), is_outdated), requirements_.end());
    for (const auto& need : dependencies_in(change.offer.row != nullptr ? change.offer.row->needs : ""))
      requirements_.push_back({change.offer.name, need.name, need.specifier});

    solution_.changes.push_back(std::move(change));
    solution_.cost += cost;
  }

  void give_up(const std::string& owner, std::string why, int cost) {
    solution_.obstacles.push_back({owner, std::move(why)});
    solution_.cost += cost;
  }

  bool is_replaced(const Package& package) const {
    const auto is_its_change = [&](const Change& change) {
      return change.owner == package.name || change.offer.name == distribution_name(package.distribution);
    };
    return (moves_ && package.role == Role::torch_extension) ||
           std::any_of(solution_.changes.begin(), solution_.changes.end(), is_its_change);
  }

  bool is_required_by_another(const std::string& name, const std::string& owner) const {
    return std::any_of(requirements_.begin(), requirements_.end(), [&](const DeclaredRequirement& each) {
      return each.name == name && each.of != owner && framework_of(each.of) != owner && !is_compiler_wheel(each.of);
    });
  }

  /// NVIDIA's wheels that share their files with those for `cuda`. A relative that is there already goes too, since
  /// their removal takes its files along; the install brings it back.
  Strings wheels_in_the_way(int cuda, const std::string& owner) const {
    Strings names;
    for (const auto& entry :
         cuda == 0 || stack_.uses_conda() ? Strings() : stack_.c.snapshot.python.distributions.or_empty()) {
      const auto name = before(entry, "==");
      if (!overwrites_relative(name, cuda) || is_required_by_another(name, owner)) continue;
      add_once(names, name);
      if (const auto relative = wheel_name(*library_wheel_named(name), cuda); !stack_.version_of(relative).empty())
        add_once(names, relative);
    }
    return names;
  }

  bool is_faulty(const Member& member) const {
    if (member.version.empty() && member.package == nullptr) return true;
    if (stack_.excludes_pinned_torch(member.name)) return true;
    return member.package != nullptr && (stack_.is_unfit(*member.package) || stack_.is_mismatched(*member.package));
  }

  /// PyPI's have no tag, and on Windows no GPU code.
  bool is_cpu_companion(const Member& member) const {
    const bool has_gpu_code = member.package != nullptr && vendor_of(*member.package).has_value();
    return stack_.platforms.windows && is_torch_companion(member.name) && local_tag(member.version).empty() &&
           !has_gpu_code;
  }

  /// Whether an installed extension would load beside the new torch.
  bool survives_move(const Member& member) const {
    const Package* package = member.package;
    const auto tag = local_tag(member.version);
    if (member.version.empty() && package == nullptr) return false;
    if (is_cpu_companion(member)) return false;
    if (tag == "cpu" || starts_with(tag, "rocm") != (starts_with(torch_.index, "rocm") && !tag.empty())) return false;
    if (package != nullptr && member.name != "bitsandbytes" && stack_.is_unfit(*package)) return false;

    for (const auto& each : requirements_)
      if (each.of == member.name && each.name == "torch" &&
          !meets_specifier(torch_.version, public_version(each.specifier)))
        return false;

    if (const auto* row = stack_.uses_conda() ? nullptr : find_wheel(member.name, member.version)) {
      const auto cuda = starts_with(tag, "cu") ? capability("sm_" + after(tag, "cu")) : row->cuda;
      return links_with(*row, torch_) && shares_cuda_with(*row, cuda, torch_);
    }
    if (package == nullptr) return !is_torch_companion(member.name);

    if (package->build == Build::cuda && major_of(package->built_with) != major_of(torch_.cuda)) return false;
    if (is_torch_companion(member.name) && package->build != Build::cuda) return false;
    const bool fits_installed = stack_.c.torch->build == Build::cpu || !stack_.is_mismatched(*package);
    const auto built_for =
        package->torch_wanted.empty() && fits_installed ? stack_.torch.version : package->torch_wanted;
    return first_parts(built_for, 2) == first_parts(torch_.version, 2);
  }

  /// A requirement that was already unmet, and that nothing has run into, is no reason for a change.
  bool must_follow_a_pin(const Member& member) const {
    const auto* objection = objection_to(requirements_, member.name, member.version);
    if (objection == nullptr) return false;
    const bool is_new = solution_.change_of(objection->of) != nullptr;
    return is_new || stack_.breaks_a_pin(member.name) || (moves_ && stack_.is_extension(objection->of));
  }

  /// The large ones build only with a toolchain that few have, and the companions publish no source.
  bool can_be_rebuilt(const Member& member) const {
    if (member.name == "flash-attn" || member.name == "xformers") return true;
    // Without a record, its name on an index could be a stranger's.
    return !has(known_extensions(), member.name) && !member.package->downloaded && !member.version.empty();
  }

  /// Where an installed package pins the new torch, the others were installed for it.
  bool returns_to_a_pin() const {
    const auto pins_it = [&](const DeclaredRequirement& each) {
      return each.name == "torch" && exact_pin(each.specifier) == torch_.version;
    };
    return std::any_of(stack_.requirements.begin(), stack_.requirements.end(), pins_it);
  }

  /// A published wheel that pins no torch may be made for several. Only its CUDA is known to matter.
  bool may_survive_move(const Member& member) const {
    const Package* package = member.package;
    if (!moves_ || package == nullptr || !package->downloaded || !package->torch_wanted.empty()) return false;
    if (has(known_extensions(), member.name) || member.name == "flash-attn" || stack_.is_unfit(*package)) return false;

    const bool keeps_its_cuda = package->build != Build::cuda || major_of(package->built_with) == major_of(torch_.cuda);
    return keeps_its_cuda && (returns_to_a_pin() || !stack_.is_mismatched(*package));
  }

  /// No torch requires triton-windows, so no installer moves it with one.
  void settle_triton() {
    const std::string name = "triton-windows";
    const auto installed = stack_.version_of(name);
    const auto wanted = triton_windows_for(torch_.version);
    if (installed.empty() || first_parts(installed, 2) == wanted) return;

    if (wanted.empty()) {
      solution_.doubts.push_back(name);
      solution_.cost += change_cost::doubt;
    } else {
      take({Offer{name, wanted + ".*"}, "torch"}, change_cost::companion);
    }
  }

  /// No change of releases helps one that needs WSL.
  bool is_left_to_wsl(const Member& member) const { return stack_.platforms.windows && needs_wsl(member.name, ""); }

  void settle_extension(const Member& member) {
    if (is_left_to_wsl(member)) return;
    if (may_survive_move(member)) {
      if (survives_move(member) || returns_to_a_pin()) return;
      solution_.doubts.push_back(member.name);
      solution_.cost += change_cost::doubt;
      return;
    }

    const bool was_faulty = is_faulty(member);
    const bool stays = moves_ ? survives_move(member) : !was_faulty;
    if (stays && !must_follow_a_pin(member) && member.name != stack_.wanted) return;

    const auto choice = choose_extension(stack_, member, torch_, requirements_);
    if (choice.offer) {
      Change change{*choice.offer, owner_of(member)};
      change.afresh = !stays;
      take(std::move(change), member.name == "vllm" ? change_cost::application : change_cost::companion);
    } else if (can_be_rebuilt(member)) {
      settle_by_rebuild(member);
    } else {
      const bool is_listed = has(known_extensions(), member.name);
      const auto needed =
          cat(member.version.empty() ? "build " : "install a release of ", member.name, " for torch ", torch_.version,
              torch_.cuda.empty() ? "" : ", CUDA " + torch_.cuda, " and this GPU; the tables do not list it");
      give_up(member.name, is_listed ? choice.obstacle : needed,
              was_faulty ? change_cost::left_broken : change_cost::newly_broken);
      // Where no torch serves a package that was asked for, one that has a release of it tells why.
      if (member.name == stack_.wanted && !choice.has_release) ++solution_.cost;
    }
  }

  /// A change that another member's new release forces goes with that one.
  std::string owner_of(const Member& member) const {
    const auto* objection = objection_to(requirements_, member.name, member.version);
    return objection != nullptr && solution_.change_of(objection->of) != nullptr ? objection->of : member.name;
  }

  void settle_by_rebuild(const Member& member) {
    for (const auto& arch : member.name == "flash-attn" ? stack_.platforms.archs : Strings()) {
      if (!predates_flash_attention(arch)) continue;
      give_up(member.name, "flash-attn has no kernels for GPUs before sm_80, and this is " + arch,
              change_cost::left_broken);
      return;
    }

    const auto sources = releases_of(member.name, source_only);
    const auto version =
        member.version.empty() && !sources.empty() ? sources.front()->version : public_version(member.version);
    take({Offer{member.name, version}, member.name, true}, change_cost::rebuild);
  }

  /// The CUDA major of the cuDNN wheel that packages other than this one keep; 0 for none.
  int cuda_shared_with(const Member& member) const {
    if (!torch_.cuda.empty()) return major_of(torch_.cuda);
    for (const auto& change : solution_.changes)
      if (starts_with(change.offer.name, "nvidia-cudnn")) return cuda_of_wheel(change.offer.name);

    for (const auto& other : stack_.frameworks) {
      if (other.name == member.name || other.name == "cupy" || is_faulty(other) || other.package->build != Build::cuda)
        continue;
      return major_of(other.package->built_with);
    }
    return 0;
  }

  /// It was installed without the extra that brings NVIDIA's libraries.
  bool lacks_its_wheels(const Package& package) const {
    return std::any_of(package.unmet_needs.begin(), package.unmet_needs.end(), [&](const UnmetNeed& need) {
      const auto wheel = need.kind == Need::library ? wheel_for(need.name, major_of(package.built_with)) : "";
      return !wheel.empty() && need.alternative.empty() && stack_.version_of(wheel).empty();
    });
  }

  /// Its other distributions, and the wheels of a CUDA that nothing will use. JAX and CuPy would take their compilers.
  Strings leftovers_of(const Member& member, const Offer& offer) const {
    const int cuda = major_of(offer.cuda);
    const auto stays_on_13 = [&](const Member& other) {
      return other.name != member.name && other.package != nullptr && major_of(other.package->built_with) > cuda &&
             !is_faulty(other);
    };
    const bool leaves_cuda_13 = cuda <= last_cuda_with_suffixes && member.package != nullptr &&
                                major_of(member.package->built_with) > cuda && major_of(torch_.cuda) <= cuda &&
                                std::none_of(stack_.frameworks.begin(), stack_.frameworks.end(), stays_on_13);
    auto names = member.name == "cupy" || moves_ ? Strings() : wheels_in_the_way(cuda, member.name);
    for (const auto& entry : stack_.c.snapshot.python.distributions.or_empty()) {
      const auto name = before(entry, "==");
      const bool is_kept = one_of(name, {offer.name, "jaxlib"}) || starts_with(name, cat("jax-cuda", offer.cuda, "-"));
      const bool is_for_13 =
          is_compiler_wheel(name) || (library_wheel_named(name) != nullptr && cuda_of_wheel(name) > cuda);
      const bool is_unused = leaves_cuda_13 && is_for_13 && !is_required_by_another(name, member.name);
      if ((framework_of(name) == member.name && !is_kept) || is_unused) add_once(names, name);
    }
    return names;
  }

  /// Where the table cannot choose, the installed release stays, and only its build or its extra changes.
  std::optional<Offer> same_release_by_documents(const Member& member, bool is_unfit, int shared_cuda) const {
    if (stack_.uses_conda()) {
      const auto cuda = shared_cuda != 0 ? std::to_string(shared_cuda) : fitting_cuda_major(stack_);
      if (cuda.empty()) return std::nullopt;
      return Offer{member.name == "jax" ? "jaxlib" : member.name, member.version, conda_forge, cuda};
    }

    // TensorFlow has had the extra since 2.14, and a later release would bring another Keras.
    const bool is_past_table = find_wheel(member.name, member.version) == nullptr;
    if (member.name != "tensorflow" || is_unfit || !is_past_table || !at_least(member.version, "2.14"))
      return std::nullopt;
    return Offer{member.name, member.version, "", first_parts(member.package->built_with, 1), nullptr, {"and-cuda"}};
  }

  /// cuDNN's wheels for two CUDA majors share their files. On Windows their DLLs share a name with torch's own, and a
  /// process loads only the first.
  bool shares_cudnn_with_torch(const Package& package) const {
    return stack_.platforms.windows ||
           !stack_.version_of("nvidia-cudnn-cu" + first_parts(package.built_with, 1)).empty();
  }

  void settle_framework(const Member& member) {
    if (is_left_to_wsl(member)) return;
    const Package* package = member.package;
    const auto is_plugin_fault = [](const UnmetNeed& need) { return need.kind == Need::package_version; };
    const bool is_unfit = package == nullptr || stack_.is_unfit(*package) ||
                          std::any_of(package->unmet_needs.begin(), package->unmet_needs.end(), is_plugin_fault);
    const bool loses_cudnn = moves_ && package != nullptr && package->build == Build::cuda && member.name != "cupy" &&
                             major_of(package->built_with) != major_of(torch_.cuda) &&
                             shares_cudnn_with_torch(*package);
    if (!is_unfit && !loses_cudnn && !lacks_its_wheels(*package) && member.name != stack_.wanted) return;

    const int shared_cuda = cuda_shared_with(member);
    FrameworkChoice choice;
    choice.offer = same_release_by_documents(member, is_unfit, shared_cuda);
    if (!choice.offer) choice = choose_framework(stack_, member, shared_cuda, requirements_);
    if (!choice.offer) {
      give_up(member.name, choice.obstacle, loses_cudnn && !is_unfit ? change_cost::newly_broken : 0);
      return;
    }

    Change change{*choice.offer, member.name};
    change.afresh =
        package != nullptr && package->build == Build::cuda && member.name != "jax" && stack_.is_unfit(*package);
    change.own_affair = !loses_cudnn;
    if (!stack_.uses_conda()) change.removals = leftovers_of(member, change.offer);
    // The distributions of ONNX Runtime and of CuPy share their files, so the removal of one guts the other.
    const auto is_its_relative = [&](const std::string& name) {
      return member.name != "jax" && framework_of(name) == member.name;
    };
    change.afresh = change.afresh || std::any_of(change.removals.begin(), change.removals.end(), is_its_relative);
    const bool cudnn_stays = choice.cudnn && !has(change.removals, choice.cudnn->name) &&
                             is_same_release(stack_.version_of(choice.cudnn->name), choice.cudnn->version);
    take(std::move(change), loses_cudnn ? change_cost::framework : 0);
    const bool torch_pins_cudnn = !torch_.cuda.empty() && !stack_.platforms.windows;
    if (choice.cudnn && !cudnn_stays && !torch_pins_cudnn)
      take({*choice.cudnn, member.name, false, false, !loses_cudnn}, 0);
  }

  /// For a package that stays: the wheels that it requires and lacks, and a cuDNN with code for the GPU.
  void settle_libraries(const Package& package) {
    for (const auto& need : package.unmet_needs) {
      const auto* wheel = wheel_behind(stack_, package, need);
      if (wheel == nullptr || solution_.change_of(wheel->name) != nullptr) continue;
      const auto pin = exact_pin(wheel->specifier);
      Change change{{wheel->name, pin.empty() ? wheel->specifier : pin}, package.name};
      change.is_required = true;
      take(std::move(change), 0);
    }

    const auto cudnn = "nvidia-cudnn-cu" + first_parts(package.built_with, 1);
    const bool is_wheels = (!stack_.version_of(cudnn).empty() && !stack_.platforms.windows) || package.name != "torch";
    if (package.build != Build::cuda || solution_.change_of(cudnn) != nullptr || !is_wheels || stack_.uses_conda())
      return;
    const auto& loaded = stack_.c.snapshot.cudnn.loaded.or_empty().version;
    const bool is_too_old = &package == first_framework(stack_.c.snapshot) && !loaded.empty() &&
                            !at_least(loaded, first_parts(package.cudnn_wanted, 2)) &&
                            !at_least(stack_.version_of(cudnn), first_parts(package.cudnn_wanted, 2));
    if (!is_too_old && !stack_.lacks_code(package, true)) return;

    auto all = requirements_;
    if (!package.cudnn_wanted.empty())
      all.push_back({package.name, cudnn, ">=" + first_parts(package.cudnn_wanted, 2)});
    const auto choice = choose_cudnn(stack_, cudnn, all);
    if (choice.offer) take({*choice.offer, package.name, false, !is_too_old}, 0);
    if (!choice.offer)
      give_up(package.name, choice.obstacle, &package == stack_.c.torch ? change_cost::left_broken : 0);
  }

  const Stack& stack_;
  bool moves_;
  Offer torch_{"", ""};
  DeclaredRequirements requirements_;
  Solution solution_;
};

}  // namespace detail
ENVPROBE_END_NAMESPACE
