// A call into the driver did not return before the deadline.
#pragma once

#include "envprobe/detail/checks/driver/answers.hpp"
#include "envprobe/detail/checks/suppressors.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

inline std::optional<Diagnostic> check_driver_hung(const RuleContext& c) {
  const auto answers = answers_with(c, Outcome::hung);
  if (answers.empty()) return {};
  if (works_in_spite_of(c, Outcome::hung)) return {};

  Actions actions{
      Action::command({"envprobe", "doctor", "--timeout", "120"}).noting("tells a slow driver from a hung one")};
  append(actions, keep_gpus_initialised(c));
  append(actions, read_kernel_log(c));
  actions.push_back(on_host(c, Action::advice("if it still hangs, reboot the machine")));

  auto diagnostic = Diagnostic::error("The driver did not answer in time", evidence_of(answers), actions);
  diagnostic.may_yet_work = true;
  return diagnostic;
}

inline Rule driver_hung_rule() {
  Rule rule("driver-hung", Stage::driver_call, Scope::machine);
  rule.explanation = "A call into the driver did not return before the deadline.";
  rule.suppressed_by = {error_in({"gpu-hardware-fault"})};
  rule.check = check_driver_hung;
  return rule;
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
