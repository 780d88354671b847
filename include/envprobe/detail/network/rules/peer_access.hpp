// The IOMMU or ACS stands between GPUs that talk over PCIe. Sources, 2026-12: NCCL's troubleshooting guide, and
// https://docs.nvidia.com/maxine/triton/latest/Appendicies/PCIeMultiGPUSystems.html
#pragma once

#include "envprobe/detail/network/rules/common.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// Boards that join all their GPUs, or a pair with a bridge.
inline bool has_nvlink_between_all(const Snapshot& snapshot, const GpuList& gpus) {
  const auto is_linked = [&](const Gpu* gpu) {
    const bool on_board = contains(gpu->name, "SXM") || contains(gpu->name, "HBM3") || contains(gpu->name, "B200") ||
                          contains(gpu->name, "B300") || ends_with(gpu->name, "H200");
    if (!gpu->health || !gpu->health->nvlinks) return on_board;
    return *gpu->health->nvlinks > 0 && (on_board || snapshot.network.gpu_paths.size() == 2);
  };
  return snapshot.hardware.nvswitches > 0 || std::all_of(gpus.begin(), gpus.end(), is_linked);
}

/// Those of the GPUs that would reach each other over PCIe; none where the path does not matter.
inline std::vector<const GpuPath*> peer_paths(const RuleContext& c) {
  const Network& network = c.snapshot.network;
  const bool is_off = is_peer_access_off(network) || lower(setting_value(network, "NCCL_P2P_LEVEL")) == "nvl";
  // A guest needs both, and Arm's superchips need their SMMU.
  const bool is_needed = network.virtual_machine || c.snapshot.host.machine == "aarch64";
  const auto gpus = usable_gpus(c.snapshot);
  if (is_off || is_needed || has_nvlink_between_all(c.snapshot, gpus)) return {};

  std::vector<const GpuPath*> paths;
  for (const auto& path : network.gpu_paths)
    if (std::any_of(gpus.begin(), gpus.end(), [&](const Gpu* gpu) { return gpu->pci == path.pci; }))
      paths.push_back(&path);
  return paths.size() > 1 ? paths : std::vector<const GpuPath*>();
}

inline Actions prove_or_avoid(const Actions& cure) {
  Actions actions{Action::set("NCCL_P2P_DISABLE", "1").noting("copies go through the host's memory, which is slower"),
                  Action::command({"envprobe", "verify", "--only", "collective"})
                      .noting("without it, shows whether they hang")
                      .set_aside()};
  for (const auto& action : cure) actions.push_back(action.set_aside());
  return actions;
}

inline std::optional<Diagnostic> check_iommu(const RuleContext& c) {
  Strings translated;
  std::string type;
  for (const auto* path : peer_paths(c)) {
    if (!starts_with(path->iommu, "DMA")) continue;
    translated.push_back(path->pci);
    type = path->iommu;
  }
  if (translated.empty()) return {};
  return Diagnostic::warning(
      "The IOMMU translates addresses between the GPUs, so the first collective may hang",
      {cat("the IOMMU group of ", first_few(translated), " is of type ", type), "no NVLink joins all of them"},
      prove_or_avoid({on_host(c, Action::advice("the cure: add iommu=pt to the kernel's command line, and reboot"))}));
}

/// Traffic between root ports passes the CPU anyway, and Linux turns ACS on there whenever it has an IOMMU.
inline std::optional<Diagnostic> check_acs(const RuleContext& c) {
  const auto paths = peer_paths(c);
  Strings on_switches;
  Strings others;
  for (const auto* path : paths) {
    for (const auto& bridge : path->redirecting) {
      const auto parts_there = [&](const GpuPath* peer) { return !has(peer->bridges, bridge); };
      const auto shares_switch = [&](const GpuPath* peer) {
        return parts_there(peer) && !peer->bridges.empty() && has(path->bridges, peer->bridges.front());
      };
      if (std::any_of(paths.begin(), paths.end(), shares_switch)) {
        add_once(on_switches, bridge);
      } else if (std::any_of(paths.begin(), paths.end(), parts_there)) {
        add_once(others, bridge);
      }
    }
  }
  const auto& bridges = on_switches.empty() ? others : on_switches;
  if (bridges.empty()) return {};

  Actions cure;
  for (const auto& bridge : bridges)
    cure.push_back(on_host(c, root_command({"setpci", "-s", bridge, "ECAP_ACS+0x6.w=0000"})));
  cure.back().comment = "the cure, until the next boot; the BIOS has a lasting switch";
  return Diagnostic{on_switches.empty() ? Severity::note : Severity::warning,
                    "ACS sends the traffic between GPUs through the CPU, which can slow or hang it",
                    {cat("redirection is on at ", first_few(bridges)),
                     on_switches.empty() ? "those GPUs share no PCIe switch, so this seldom matters"
                                         : "that is on a PCIe switch which the GPUs share"},
                    prove_or_avoid(cure)};
}

inline std::vector<Diagnostic> check_peer_access(const RuleContext& c) {
  std::vector<Diagnostic> all;
  for (const auto& each : {check_iommu(c), check_acs(c)})
    if (each && (all.empty() || each->severity != Severity::note)) all.push_back(*each);
  return all;
}

inline Rule peer_access_rule() {
  return network_rule(
      "p2p-at-risk",
      "Several GPUs talk over PCIe, and the IOMMU or a bridge's ACS stands between them. Files show only "
      "the risk of a hang; `verify` tries it.",
      one_gpu(), check_peer_access);
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
