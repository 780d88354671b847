// The words for what only Windows has, in a report's facts and in comparisons.
#pragma once

#include "envprobe/detail/vendors/driver_rows.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// "code 22, disabled"; empty for an adapter that works. Source: Microsoft's "Device Manager Error Messages".
inline std::string problem_summary(const Adapter& adapter) {
  constexpr std::pair<int, const char*> meanings[] = {
      {10, "cannot start"}, {12, "lacks resources"},          {14, "needs a restart"},    {22, "disabled"},
      {28, "no driver"},    {31, "its driver does not load"}, {43, "stopped by a fault"}, {45, "not connected"}};
  if (adapter.problem == 0) return {};
  auto code = "code " + std::to_string(adapter.problem);
  for (const auto& [number, meaning] : meanings)
    if (number == adapter.problem) return cat(code, ", ", meaning);
  return code;
}

inline std::string adapter_summary(const Adapter& adapter) {
  const auto driver = trim(cat(adapter.driver_provider, " ", adapter.driver_version));
  const auto problem = problem_summary(adapter);
  return cat(listed({adapter.name, adapter.pci_id, driver.empty() ? "" : "driver " + driver}),
             problem.empty() ? "" : cat(" (", problem, ")"));
}

/// Empty where it was not looked for.
inline std::string vc_runtime_summary(const Windows& windows) {
  const auto& runtime = windows.vc_runtime;
  if (runtime.state == State::not_examined) return {};
  if (runtime.state == State::absent) return "runtime not found";

  const LibraryCopy& copy = runtime.or_empty();
  Strings older;
  for (const auto& bundled : windows.bundled_vc_runtimes) add_once(older, copy_summary(bundled));
  return cat("runtime ", copy_summary(copy), in_its_place(copy),
             older.empty() ? "" : "; packages bring " + join(older, ", "));
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
