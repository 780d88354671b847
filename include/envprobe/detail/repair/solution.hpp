// What the solver gives: changes of releases, what stands in their way, and their cost.
#pragma once

#include "envprobe/detail/repair/framework_offers.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

struct Change {
  Offer offer;
  std::string owner;         ///< The member that it is for.
  bool rebuild = false;      ///< From its source.
  bool afresh = false;       ///< The installed build has the same version, and would satisfy the installer.
  bool own_affair = false;   ///< No other member depends on it.
  bool is_required = false;  ///< An installed package requires it already.
  Strings removals{};        ///< What has to go first.
};

struct Obstacle {
  std::string owner;
  std::string text;
};

struct Solution {
  std::vector<Change> changes;
  std::vector<Obstacle> obstacles;
  Strings doubts;  ///< Extensions that may not load beside the new torch.
  Strings other_routes;
  int cost = 0;

  const Change* change_of(std::string_view name) const {
    for (const auto& change : changes)
      if (change.offer.name == name) return &change;
    return nullptr;
  }
};

/// How much a user minds each. What is built on torch is changed less gladly than torch, and a source build least.
namespace change_cost {
inline constexpr int companion = 1, doubt = 2, torch = 3, framework = 4, application = 5, rebuild = 20;
inline constexpr int left_broken = 100, newly_broken = 200;
}  // namespace change_cost

}  // namespace detail
ENVPROBE_END_NAMESPACE
