// The kernel's log or the driver says that a GPU is lost, needs a reset, or has faulty memory.
#pragma once

#include "envprobe/detail/health/rules/common.hpp"
#include "envprobe/detail/network/choice.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// The gravest comes first.
enum class Condition : unsigned char {
  lost,
  memory_worn_out,
  needs_reboot,
  needs_reset,
  needs_draining,
  cut_off_from_nodes,
  memory_errors,
  logged_error
};

/// One sign of trouble with one GPU.
struct Ailment {
  std::string pci;
  Condition condition;
  Severity severity;
  std::string evidence;
};

/// A reset leaves no line in the log, so the driver has the last word on whether an event still holds.
inline Severity severity_of_event(const RuleContext& c, const KernelEvent& event) {
  const auto action = first_action(event);
  if (event.outdated || action <= XidAction::restart_program) return Severity::note;
  if (event.kind == EventKind::switch_xid) return c.works() ? Severity::warning : Severity::error;

  const auto* gpu = gpu_at(c, event.pci);
  if (is_offered(c, gpu)) {
    const bool is_cleared = gpu->health && gpu->health->recovery == Recovery::none;
    return is_cleared || is_off_the_bus(event) ? Severity::note : Severity::warning;
  }
  // An external GPU may have been unplugged.
  const bool is_gone_beside_others = gpu == nullptr && c.works();
  return action == XidAction::watch || is_gone_beside_others ? Severity::warning : Severity::error;
}

inline Condition condition_of_event(const KernelEvent& event) {
  if (is_off_the_bus(event)) return Condition::lost;
  if (requested_recovery(event) == Recovery::drain) return Condition::needs_draining;
  if (requested_recovery(event) == Recovery::imex) return Condition::cut_off_from_nodes;
  if (first_action(event) == XidAction::reboot) return Condition::needs_reboot;
  return first_action(event) == XidAction::reset_gpu ? Condition::needs_reset : Condition::logged_error;
}

inline void add_what_the_driver_says(const RuleContext& c, const Gpu& gpu, std::vector<Ailment>& all) {
  if (!gpu.health) return;
  const GpuHealth& health = *gpu.health;
  const auto add = [&](Condition condition, Severity severity, const std::string& text) {
    all.push_back(
        {gpu.pci, condition, severity, cat(c.amd() ? "amdgpu" : "NVML", " says of ", gpu_label(gpu), ": ", text)});
  };
  if (health.lost) add(Condition::lost, Severity::error, "it is lost");
  if (health.remapping_failed)
    add(Condition::memory_worn_out, c.amd() ? Severity::warning : Severity::error,
        "faulty memory could not be set aside");
  if (health.recovery == Recovery::reboot) add(Condition::needs_reboot, Severity::error, "the node has to be rebooted");
  if (health.recovery == Recovery::reset) add(Condition::needs_reset, Severity::error, "it has to be reset");
  if (health.recovery == Recovery::drain)
    add(Condition::needs_draining, Severity::error, "its peer-to-peer traffic has to stop");
  if (health.recovery == Recovery::imex)
    add(Condition::cut_off_from_nodes, spans_nodes(c.snapshot.job) ? Severity::error : Severity::warning,
        "its IMEX domain has to be recovered");
  if (health.remapping_pending)
    add(Condition::memory_errors, Severity::warning, "faulty memory will be remapped at the next reset");
  if (const auto count = health.uncorrectable_errors.value_or(0); count > 0)
    add(Condition::memory_errors, Severity::warning,
        counted(static_cast<std::size_t>(count), "uncorrectable error") + " since the driver was loaded");
}

/// NVML names a lost GPU only by its index. It is among those that this process may open, and NVML did not describe.
inline void add_lost_devices(const RuleContext& c, std::vector<Ailment>& all) {
  const auto& lost = c.cuda.nvml.lost_devices;
  if (!c.nvidia() || lost.empty()) return;

  Strings undescribed;
  for (const auto* gpu : c.gpus)
    if (!has(gpu->sources, "nvml") && gpu->node.access == Access::opens) undescribed.push_back(gpu->pci);
  for (std::size_t i = 0; i < lost.size(); ++i)
    all.push_back({undescribed.size() == lost.size() ? undescribed[i] : "", Condition::lost, Severity::error,
                   cat("NVML counts GPU ", std::to_string(lost[i]), ", and cannot reach it")});
}

/// The gravest first. Those of a GPU that this process does not use are a step milder.
inline std::vector<Ailment> ailments_of(const RuleContext& c) {
  std::vector<Ailment> all;
  for (const auto& event : c.snapshot.health.kernel_log.or_empty())
    if (is_hardware_event(event) && event.module == module_of_side(c))
      all.push_back({event.pci, condition_of_event(event), severity_of_event(c, event), describe(event)});
  for (const auto* gpu : c.gpus) add_what_the_driver_says(c, *gpu, all);
  add_lost_devices(c, all);

  for (auto& each : all) {
    if (each.severity == Severity::note || !is_left_out(c, gpu_at(c, each.pci))) continue;
    each.severity = each.condition == Condition::lost ? Severity::warning : Severity::note;
    each.evidence += "; that GPU is not among this process's";
  }
  sort_stably_by(all, [](const Ailment& each) { return std::pair(each.severity, each.condition); });
  return all;
}

inline std::string title_of(Condition condition, const Strings& addresses) {
  switch (condition) {
    case Condition::lost: return of_gpus(addresses, "has fallen off the bus", "have fallen off the bus");
    case Condition::memory_worn_out:
      return of_gpus(addresses, "has faulty memory that cannot be remapped",
                     "have faulty memory that cannot be remapped");
    case Condition::needs_reboot:
      return "The node needs a reboot, after a fault of " + (has(addresses, "") ? "a GPU" : join(addresses, ", "));
    case Condition::needs_reset: return of_gpus(addresses, "needs a reset", "need a reset");
    case Condition::needs_draining: return of_gpus(addresses, "has to be drained", "have to be drained");
    case Condition::cut_off_from_nodes:
      return of_gpus(addresses, "cannot use NVLink to other nodes", "cannot use NVLink to other nodes");
    case Condition::memory_errors: return of_gpus(addresses, "has had memory errors", "have had memory errors");
    case Condition::logged_error: break;
  }
  return of_gpus(addresses, "has logged an error", "have logged errors");
}

inline Actions cure_of(const RuleContext& c, Condition condition, const Strings& addresses) {
  if (condition == Condition::memory_worn_out)
    return {on_host(c, Action::advice("take the node out of service, and have the vendor test or replace the GPU"))};
  if (condition == Condition::lost)
    return {on_host(c, root_command({"reboot"}))
                .noting("if it stays away or falls off again, check its power, seating and cooling")};
  if (condition == Condition::needs_draining) return {on_host(c, Action::advice(advice_for(Recovery::drain)))};
  if (condition == Condition::cut_off_from_nodes) return {on_host(c, Action::advice(advice_for(Recovery::imex)))};
  if (condition == Condition::needs_reboot || has(addresses, "")) return {on_host(c, root_command({"reboot"}))};

  auto actions = reset_gpus(c, addresses);
  if (condition == Condition::logged_error) {
    for (auto& action : actions) action.aside = true;
    actions.insert(actions.begin(), Action::command({"envprobe", "verify", "--only", "kernel,collective"})
                                        .noting("shows whether it still computes")
                                        .set_aside());
  }
  return actions;
}

/// A finding for each condition. A GPU counts under its gravest, with all its evidence.
inline std::vector<Diagnostic> check_hardware_fault(const RuleContext& c) {
  constexpr std::size_t most_lines = 8;
  std::vector<Diagnostic> all;
  const auto ailments = ailments_of(c);
  Seen seen;
  for (auto first = ailments.begin(); first != ailments.end() && first->severity != Severity::note; ++first) {
    Strings addresses;
    for (auto like = first; like != ailments.end(); ++like)
      if (like->severity == first->severity && like->condition == first->condition && seen.is_new(like->pci))
        addresses.push_back(like->pci);
    if (addresses.empty()) continue;

    Diagnostic diagnostic{
        first->severity, title_of(first->condition, addresses), {}, cure_of(c, first->condition, addresses)};
    for (const auto& each : ailments)
      if (has(addresses, each.pci) && each.severity != Severity::note && diagnostic.evidence.size() < most_lines)
        diagnostic.evidence.push_back(each.evidence);
    if (c.answer().outcome == Outcome::not_asked && c.nvidia())
      diagnostic.evidence.emplace_back("the log shows no reset since, and the driver was not asked");
    if (!c.works()) diagnostic.evidence = with_answer(std::move(diagnostic.evidence), c.answer());
    diagnostic.gpu_still_seen = c.works();
    diagnostic.may_yet_work = !driver_offered_nothing(c);
    all.push_back(std::move(diagnostic));
  }
  return all;
}

inline Rule hardware_fault_rule() {
  Rule rule(hardware_fault, Stage::hardware, Scope::machine);
  rule.explanation =
      "The kernel's log or the driver says that a GPU has fallen off the bus, needs a reset, or has faulty memory. No "
      "change to the program cures that.";
  rule.suppressed_by = {given_target()};
  rule.check = check_hardware_fault;
  return rule;
}

inline std::optional<Diagnostic> check_errors_logged(const RuleContext& c) {
  constexpr std::size_t most_lines = 4;
  Strings evidence;
  for (const auto& each : ailments_of(c))
    if (each.severity == Severity::note && evidence.size() < most_lines) evidence.push_back(each.evidence);
  if (evidence.empty()) return {};
  return Diagnostic::note("There are GPU errors on record that do not stand in this work's way", evidence);
}

inline Rule errors_logged_rule() {
  Rule rule("gpu-errors-logged", Stage::hardware, Scope::machine);
  rule.explanation =
      "The kernel's log has an Xid that a program caused, that needs no action, that is from before a reset, or that "
      "is of a GPU which this process does not use.";
  rule.suppressed_by = {given_target()};
  rule.check = check_errors_logged;
  return rule;
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
