// The smallest change of releases that makes an environment's GPU packages fit the machine and each other.
// `doctor`, `fix` and `recommend` share it. Other dependencies are left to the installer.
#pragma once

#include "envprobe/detail/repair/attempt.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// Which two needs no published torch meets together.
inline std::string why_no_torch(const Stack& stack, const std::vector<TorchOffer>& offers, const std::string& clash) {
  if (needs_jetpacks_torch(stack.c)) return "install NVIDIA's build of torch for this JetPack release";
  if (stack.platforms.windows && stack.c.amd()) return amds_own_torch;
  if (stack.c.snapshot.glibc.musl) return "every published torch needs glibc, and this system has musl";

  for (const auto& requirement : clash.empty() ? DeclaredRequirements() : stack.requirements) {
    if (requirement.name != "torch" || stack.describe(requirement) != clash) continue;
    std::string newest_allowed;
    for (const auto& offer : offers) {
      if (objection_to({requirement}, "torch", offer.version) != nullptr) continue;
      const auto why = misfit(offer, stack.platforms);
      const auto* other = why.empty() ? objection_to(stack.requirements, "torch", offer.version) : nullptr;
      if (other != nullptr) return cat(clash, ", and ", stack.describe(*other));
      if (newest_allowed.empty()) newest_allowed = cat("torch ", offer.label(), " ", why);
    }
    return cat(clash, ", and no such build fits", newest_allowed.empty() ? "" : ": ", newest_allowed);
  }

  // The oldest GPU is the one that releases drop.
  const auto& archs = stack.platforms.archs;
  const Platforms oldest_gpu{archs.empty() ? archs : Strings{archs.front()}, "", "", "", stack.platforms.machine};
  const auto for_it = archs.empty() ? "" : " with code for " + archs.front();
  for (const auto& offer : offers)
    if (misfit(offer, oldest_gpu).empty())
      return cat("no published torch fits: the newest", for_it, " is ", offer.label(), ", which ",
                 misfit(offer, stack.platforms));
  return cat("there is no published torch", for_it);
}

inline std::string pins_of(const Solution& solution) {
  Strings pins;
  for (const auto& change : solution.changes)
    if (!change.own_affair)
      pins.push_back(cat(change.rebuild ? "a rebuild of " : "", change.offer.name, " ", change.offer.version));
  return join(pins, ", ");
}

/// The extension that torch is there for, where a solution leaves that broken; null otherwise.
inline const Member* lost_purpose(const Stack& stack, const Solution& solution) {
  for (const auto& obstacle : solution.obstacles)
    for (const auto& member : stack.extensions)
      if (member.name == obstacle.owner && has(known_extensions(), member.name) && stack.is_purpose(member))
        return &member;
  return nullptr;
}

/// What rules out an extension's present release, and what the newest that does not share that fault.
inline std::string why_no_release(const Stack& stack, const Member& member) {
  const auto why_not = [](const WheelRelease& row, const Platforms& platforms) {
    return misfit(row, row.cuda, code_of(row), Grouping::package, platforms);
  };
  const auto* present = find_wheel(member.name, member.version);
  const auto fault = present != nullptr ? why_not(*present, stack.platforms) : "";
  if (fault.empty()) return cat("no torch that fits this machine goes with a release of ", member.name);

  auto text = cat("no release of ", member.name, " fits: ", present->version, " ", fault);
  auto gpus_and_driver = stack.platforms;
  gpus_and_driver.python.clear();
  gpus_and_driver.glibc.clear();
  for (const auto* row : releases_of(member.name)) {
    if (!why_not(*row, gpus_and_driver).empty()) continue;
    const auto other_fault = why_not(*row, stack.platforms);
    return cat(text, "; ", row->version, ", the newest for this GPU and driver, ",
               other_fault.empty() ? "takes a torch that does not fit" : other_fault);
  }
  return text;
}

/// Why the offers that fit the machine were passed over.
struct Refusal {
  std::string clash;             ///< The first requirement that excluded one.
  const Member* lost = nullptr;  ///< See `lost_purpose`.
};

/// The cheapest among the offers that fit the machine; of equals, the first.
inline std::optional<Solution> best_move(const Stack& stack, const std::vector<TorchOffer>& offers, Refusal& refusal) {
  std::optional<Solution> best;
  for (const auto& offer : offers) {
    if (best && best->cost <= change_cost::torch) break;
    if (!misfit(offer, stack.platforms).empty()) continue;

    std::string why_not;
    auto solution = Attempt(stack, &offer).solve(why_not, best ? best->cost : INT32_MAX);
    if (refusal.clash.empty()) refusal.clash = why_not;
    if (const auto* lost = solution ? lost_purpose(stack, *solution) : nullptr) {
      refusal.lost = lost;
      continue;
    }
    if (solution && (!best || solution->cost < best->cost)) best = std::move(solution);
  }
  return best;
}

inline void name_route_through_pypi(const Stack& stack, std::vector<TorchOffer> offers, Solution& solution) {
  if (!stack.prefers_pypi() || !solution.change_of("torch")->offer.is_from_torchs_index()) return;
  offers.erase(std::remove_if(offers.begin(), offers.end(), [](const Offer& each) { return !each.index.empty(); }),
               offers.end());

  Refusal refusal;
  if (const auto other = best_move(stack, offers, refusal);
      other && other->obstacles.size() <= solution.obstacles.size())
    solution.other_routes.push_back("or, from PyPI alone: " + pins_of(*other));
}

inline Solution solve(const Stack& stack) {
  if (stack.platforms.windows && needs_wsl(stack.wanted, "")) {
    Solution none;
    none.obstacles.push_back({stack.wanted, why_wsl(stack.wanted) + "; install it inside WSL 2"});
    return none;
  }

  std::string clash;
  auto kept = Attempt(stack, nullptr).solve(clash).value_or(Solution());
  const bool torch_is_wanted =
      stack.wanted == "torch" || (stack.c.torch == nullptr && stack.is_extension(stack.wanted));
  const bool torch_must_go =
      stack.c.torch != nullptr && (stack.is_unfit(*stack.c.torch) || stack.breaks_a_pin("torch"));
  const bool must_move = torch_must_go || (torch_is_wanted && (stack.c.torch == nullptr || kept.changes.empty()));
  if (!must_move && (stack.c.torch == nullptr || kept.cost <= change_cost::torch)) return kept;

  auto offers = torch_offers(stack);
  // Of a release's builds, the one for the same CUDA leaves the most in place.
  const auto cuda = stack.c.torch != nullptr ? first_parts(stack.c.torch->built_with, 2) : "";
  const bool was_mended = stack.platforms.windows && lacks_its_openmp(stack.torch.version);
  const auto nearest = was_mended ? "2.4.1" : public_version(stack.torch.version);
  put_installed_first(offers, nearest, [](const Offer& offer) { return offer.version; });
  sort_stably_by(offers, [&](const Offer& offer) { return offer.cuda == cuda && offer.version == nearest ? 0 : 1; });

  Refusal refusal{clash};
  auto moved = best_move(stack, offers, refusal);
  if (!moved && must_move)
    kept.obstacles.push_back({"torch", refusal.lost != nullptr
                                           ? why_no_release(stack, *refusal.lost)
                                           : why_no_torch(stack, torch_offers(stack), refusal.clash)});
  if (!moved || (!must_move && moved->cost >= kept.cost)) return kept;

  if (!must_move && kept.obstacles.empty()) moved->other_routes.push_back("or keep this torch, with " + pins_of(kept));
  name_route_through_pypi(stack, std::move(offers), *moved);
  return std::move(*moved);
}

/// For the environment as it is. Several findings may need it, and it is worked out once.
inline const Solution& shared_solution(const RuleContext& c) {
  auto& known = *c.solution;
  if (!known) known = std::make_shared<const Solution>(solve(Stack(c, "")));
  return *known;
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
