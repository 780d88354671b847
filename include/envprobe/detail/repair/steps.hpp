// The solver's changes as actions for the environment's installer.
#pragma once

#include "envprobe/detail/repair/solver.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

using Changes = std::vector<Change>;

/// "jax[cuda12]==0.8.0". An installed build of the same release would satisfy a pin without its local tag.
inline std::string requirement_of(const Stack& stack, const Offer& offer) {
  const auto extras = offer.extras.empty() ? "" : cat("[", join(offer.extras, ","), "]");
  if (offer.version.empty() || !is_digit(offer.version.front())) return cat(offer.name, extras, offer.version);

  const auto installed = offer.name == "torch" ? stack.torch.version : stack.version_of(offer.name);
  // On Windows the tag also keeps an installer that is set to another index from taking the CPU build.
  const bool may_be_mistaken =
      is_same_release(installed, offer.version) || (stack.platforms.windows && !ends_with(offer.version, "*"));
  const bool needs_tag = offer.is_from_torchs_index() && may_be_mistaken;
  return cat(offer.name, extras, "==", offer.version, needs_tag ? "+" + offer.index : "");
}

/// "pytorch=2.10.0=cuda129*". Of a torch that the table has not seen there, conda takes that release or else the last
/// before it.
inline std::string conda_requirement_of(const Offer& offer) {
  const auto name = for_conda(offer.name);
  if (name == "pytorch" && offer.row == nullptr) return cat(name, " <=", offer.version, " cuda", offer.cuda, "*");

  const auto version = offer.version.empty() ? "*" : offer.version;
  if (name == "cupy" || offer.cuda.empty()) return cat(name, "=", version);
  return cat(name, "=", version, "=", name == "onnxruntime" ? "*cuda" : "cuda" + replace_all(offer.cuda, ".", ""), "*");
}

/// pixi solves for the driver that its manifest declares. Its command for that has been replaced, and both are in use.
/// Sources, 2026-12: pixi 0.69, and docs/workspace/system_requirements.md of later releases.
inline Action declare_cuda_to_pixi(const Interpreter& python, const std::string& platform, const std::string& cuda) {
  const auto line = [&](const std::string& command) {
    return shell_lines({Action::command(project_program(python, "workspace " + command))}).front();
  };
  return Action::script(cat(line(cat("platform edit ", platform, " --cuda ", cuda)), " 2>/dev/null || ",
                            line("system-requirements add cuda " + cuda)));
}

/// Windows' shells have no common way to try one and then the other.
inline Actions declare_cuda_to_pixi_on_windows(const Interpreter& python, const std::string& cuda) {
  return {Action::command(project_program(python, "workspace system-requirements add cuda " + cuda)),
          Action::command(project_program(python, "workspace platform edit win-64 --cuda " + cuda))
              .noting("in its place, where a newer pixi refuses that")
              .set_aside()};
}

inline Actions conda_steps(const Stack& stack, const Changes& changes) {
  const Interpreter& python = interpreter_of(stack.c);
  Strings requirements;
  std::string cuda;
  for (const auto& change : changes) {
    if (change.offer.index != conda_forge) continue;
    requirements.push_back(conda_requirement_of(change.offer));
    if (cuda.empty()) cuda = change.offer.cuda;
  }
  if (requirements.empty()) return {};

  Actions actions;
  const auto& pins = stack.c.snapshot.python.conda_pins;
  if (!pins.empty() && starts_with(requirements.front(), "pytorch="))
    actions.push_back(uninstall_packages(python, pins));
  const auto floor = stack.platforms.archs.empty() ? "" : first_toolkit_for(stack.platforms.archs.back());
  const bool needs_late_minor = !contains(cuda, ".") && major_of(floor) == major_of(cuda);
  if (!cuda.empty())
    requirements.push_back(needs_late_minor ? cat("cuda-version>=", floor, ",<", std::to_string(major_of(cuda) + 1))
                                            : "cuda-version=" + cuda);

  // The solver offers GPU builds only where it finds a driver, or is told of one.
  auto install = conda_forge_install(python, requirements);
  const auto level = stack.platforms.driver_cuda.empty() ? cuda : stack.platforms.driver_cuda;
  if (!stack.c.works() && !level.empty()) install.variables = {"CONDA_OVERRIDE_CUDA=" + level};
  if (installer_of(python) == Installer::pixi && !cuda.empty()) {
    std::string platform = is_x86(stack.platforms.machine) ? "linux-64" : "linux-aarch64";
    if (stack.platforms.windows) {
      platform = "win-64";
      append(actions, declare_cuda_to_pixi_on_windows(python, first_parts(cuda, 1)));
    } else {
      actions.push_back(declare_cuda_to_pixi(python, platform, first_parts(cuda, 1)));
    }
    install.options = {"--platform", platform};
  }
  actions.push_back(install);
  return actions;
}

/// A project's tool removes by itself what is no longer required, and refuses what its manifest does not name.
inline Strings removals_of(const Stack& stack, const Changes& changes) {
  const bool in_project = is_project(interpreter_of(stack.c));
  Strings names;
  for (const auto& change : changes) {
    const Offer& offer = change.offer;
    for (const auto& name : change.removals) {
      // The extra that brought JAX's plugin would stay beside the new one.
      if (in_project && starts_with(name, "jax-") && stack.is_in_manifest("jax")) add_once(names, "jax");
      if (!in_project || stack.is_in_manifest(name)) add_once(names, name);
    }

    const auto installed = offer.name == "torch" ? stack.torch.version : stack.version_of(offer.name);
    const bool would_satisfy =
        is_same_release(installed, offer.version) && (offer.index.empty() || local_tag(installed) == offer.index);
    // A pin with a wildcard can have no tag, so the CPU build would satisfy it.
    const bool is_untold = stack.platforms.windows && offer.is_from_torchs_index() && ends_with(offer.version, "*") &&
                           meets_specifier(installed, "==" + offer.version);
    if (change.afresh && (would_satisfy || is_untold) && !in_project) add_once(names, offer.name);

    // conda would write over pip's copy, and leave the rest of it.
    const auto* package = find_package(stack.c.snapshot.python, offer.name);
    if (offer.index == conda_forge && package != nullptr && package->downloaded && !in_project)
      add_once(names, offer.name);
  }
  return names;
}

inline Action rebuild_step(const Stack& stack, const Offer& offer) {
  Strings capabilities;
  for (const auto& arch : stack.platforms.archs) capabilities.push_back(is_gfx(arch) ? arch : capability(arch));

  auto requirement = requirement_of(stack, offer);
  for (const auto& member : stack.extensions)
    if (member.name == offer.name && member.package != nullptr && !member.package->origin.empty())
      requirement = cat(offer.name, " @ ", member.package->origin);

  auto rebuild = rebuild_package(interpreter_of(stack.c), requirement);
  // A first install needs its dependencies too.
  const auto is_for_reinstall = [](const std::string& word) {
    return one_of(word, {"--force-reinstall", "--no-deps"});
  };
  if (stack.version_of(offer.name).empty() && offer.name == stack.wanted)
    rebuild.program.erase(std::remove_if(rebuild.program.begin(), rebuild.program.end(), is_for_reinstall),
                          rebuild.program.end());

  if (capabilities.empty()) return rebuild.noting("builds it against this torch");
  rebuild.variables = {cat(stack.c.amd() ? "PYTORCH_ROCM_ARCH=" : "TORCH_CUDA_ARCH_LIST=", join(capabilities, ";"))};
  if (offer.name != "flash-attn") return rebuild.noting("builds it against this torch");

  rebuild.variables.clear();
  if (stack.platforms.windows)
    return rebuild.noting("compiles for hours, with MSVC; its makers have no wheel for Windows");
  return rebuild.noting("fetches its makers' wheel for this torch, or else compiles for an hour or more");
}

/// A project's lock has the wheel already, so its manifest need not change.
inline bool is_restored_by_lock(const Stack& stack, const Change& change) {
  return change.is_required && is_project(interpreter_of(stack.c)) && !stack.c.snapshot.lock.is_given();
}

/// An install of the installed release would read as if nothing changed.
inline std::string what_a_reinstall_changes(const Stack& stack, const Offer& torch) {
  const auto installed_cuda = stack.c.torch != nullptr ? first_parts(stack.c.torch->built_with, 2) : "";
  if (torch.cuda.empty() || torch.cuda == installed_cuda) return "PyPI's build for this Python and system";
  return "PyPI's build of this release is for CUDA " + torch.cuda;
}

inline Actions wheel_steps(const Stack& stack, const Interpreter& python, const Changes& changes) {
  Strings from_torchs_index;
  Strings from_pypi;
  std::string index;
  for (const auto& change : changes) {
    if (change.rebuild || change.offer.index == conda_forge || is_restored_by_lock(stack, change)) continue;
    (change.offer.index.empty() ? from_pypi : from_torchs_index).push_back(requirement_of(stack, change.offer));
    if (!change.offer.index.empty()) index = change.offer.index;
  }

  // A pin with a wildcard leaves the patch to the installer, which must not move torch for it.
  auto& first_list = from_torchs_index.empty() ? from_pypi : from_torchs_index;
  const bool moves_torch = !changes.empty() && changes.front().offer.name == "torch";
  if (!moves_torch && !first_list.empty() && is_torch_companion(before(first_list.front(), "=")) &&
      ends_with(first_list.front(), "*"))
    first_list.insert(first_list.begin(), "torch==" + public_version(stack.torch.version));

  Actions actions;
  if (!index.empty())
    actions = install_from_index(python, from_torchs_index, "pytorch-" + index, torch_index_url(index),
                                 stack.platforms.windows);
  if (!from_pypi.empty()) actions.push_back(install_packages(python, from_pypi));
  if (const Offer* torch = moves_torch ? &changes.front().offer : nullptr;
      torch != nullptr && torch->index.empty() && torch->version == stack.torch.version)
    actions.back().comment = what_a_reinstall_changes(stack, *torch);
  if (installer_of(python) == Installer::uv_project && !index.empty() && from_pypi.empty())
    actions.push_back(Action::command(project_program(python, "sync")));
  return actions;
}

/// pip may not change a distribution's own Python, so the packages go into an environment of their own.
inline Actions steps_in_new_venv(const Stack& stack, const Changes& changes) {
  Actions actions{Action::command({interpreter_of(stack.c).path, "-m", "venv", ".venv"})};
  // Each of Windows' shells has its own script for activation, and PowerShell's policy may refuse to run it.
  Interpreter fresh;
  if (stack.platforms.windows) fresh.path = R"(.\.venv\Scripts\python.exe)";
  if (!stack.platforms.windows) actions.push_back(Action::command({".", ".venv/bin/activate"}));
  append(actions, wheel_steps(stack, fresh, changes));
  for (std::size_t i = 1; i < actions.size(); ++i) actions[i].sequence = Sequence::on_success;
  if (stack.platforms.windows) actions.back().comment = "then run your program with that Python";
  return actions;
}

inline Actions steps_of(const Stack& stack, const Changes& changes) {
  const Interpreter& python = interpreter_of(stack.c);
  const bool moves_torch = !changes.empty() && changes.front().offer.name == "torch";
  if (moves_torch && python.externally_managed && !stack.c.in_container()) return steps_in_new_venv(stack, changes);

  // What conda-forge does not have comes from pip, as it did before.
  auto for_wheels = python;
  if (installer_of(python) == Installer::conda) for_wheels.installer.clear();
  if (installer_of(python) == Installer::pixi) for_wheels.installer = "pixi pypi";

  Actions actions;
  if (const auto names = removals_of(stack, changes); !names.empty())
    actions.push_back(uninstall_packages(for_wheels, names));
  append(actions, conda_steps(stack, changes));
  append(actions, wheel_steps(stack, for_wheels, changes));
  for (const auto& change : changes) {
    // What a removal has gutted, a project's tool takes to be in place.
    const bool is_gutted = change.afresh && is_project(python) &&
                           is_same_release(stack.version_of(change.offer.name), change.offer.version) &&
                           change.offer.index.empty();
    if ((is_gutted && !stack.c.snapshot.lock.is_given()) || is_restored_by_lock(stack, change))
      actions.push_back(reinstall_package(for_wheels, change.offer.name));
    if (change.rebuild) actions.push_back(rebuild_step(stack, change.offer));
  }
  return actions;
}

/// What one member's fix takes of a solution: with a new torch, all that depends on that.
inline Changes changes_for(const Solution& solution, const std::string& owner) {
  const bool moves_torch = solution.change_of("torch") != nullptr;
  const auto* own = solution.change_of(owner);
  const auto& group = own != nullptr ? own->owner : owner;

  Changes changes;
  for (const auto& change : solution.changes)
    if (change.owner == group || (moves_torch && !change.own_affair)) changes.push_back(change);
  return changes;
}

/// The steps, then what stands in the way, then other routes. Empty where the solver sees nothing wrong with it.
inline Actions actions_for(const Stack& stack, const Solution& solution, const std::string& owner) {
  const bool moves_torch = solution.change_of("torch") != nullptr;
  const auto is_stuck = [](const Obstacle& each) { return each.owner == "torch"; };
  const bool waits_for_torch = (owner == "torch" || stack.is_extension(owner)) &&
                               std::any_of(solution.obstacles.begin(), solution.obstacles.end(), is_stuck);

  auto actions = waits_for_torch ? Actions() : steps_of(stack, changes_for(solution, owner));
  for (const auto& change : waits_for_torch ? Changes() : changes_for(solution, owner))
    if (auto caveat = caveat_of(change.offer, stack.platforms); !caveat.empty())
      actions.push_back(Action::advice(std::move(caveat)));
  for (const auto& obstacle : solution.obstacles) {
    const bool is_its_own = waits_for_torch ? obstacle.owner == "torch" : obstacle.owner == owner;
    if (is_its_own) actions.push_back(Action::advice(printable(obstacle.text)));
    if (!is_its_own && moves_torch)
      actions.push_back(Action::advice(printable(cat(obstacle.owner, " will not work with it: ", obstacle.text))));
  }
  if (!solution.doubts.empty())
    actions.push_back(Action::advice(printable(cat(
        "whether ", join(solution.doubts, ", "), " will load with it is not known; run envprobe doctor afterwards"))));

  const auto is_its_obstacle = [&](const Obstacle& each) { return each.owner == owner; };
  if (std::any_of(solution.obstacles.begin(), solution.obstacles.end(), is_its_obstacle)) return actions;

  for (const auto& route : solution.other_routes) actions.push_back(Action::advice(printable(route)).set_aside());
  return actions;
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
