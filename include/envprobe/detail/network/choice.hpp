// The interfaces and RDMA ports that NCCL or RCCL would choose. Source, 2026-12: NCCL 2.30's src/misc/socket.cc,
// src/os/linux.cc, src/bootstrap.cc and src/transport/net_ib/init.cc. tests/oracles/test_real_nccl.py holds the choice
// of interface against NCCL's own.
#pragma once

#include "envprobe/detail/base/order.hpp"
#include "envprobe/detail/base/version.hpp"
#include "envprobe/detail/vendors/scope.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

/// "nccl" or "rccl", as in the names of its files. An image has no GPUs, and its framework tells.
inline const char* collectives_library(const Snapshot& snapshot) {
  const auto gpus = counted_gpus(snapshot);
  const auto vendor = gpus.empty() ? framework_vendor(snapshot) : gpus.front()->vendor;
  return vendor == Vendor::amd ? "rccl" : "nccl";
}

inline const char* collectives_name(const Snapshot& snapshot) {
  return std::string_view(collectives_library(snapshot)) == "rccl" ? "RCCL" : "NCCL";
}

inline bool spans_nodes(const Job& job) { return job.nodes > 1 && !job.on_loopback; }

/// Those that a snapshot keeps.
inline constexpr const char* network_setting_names[] = {
    "NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY", "NCCL_COMM_ID",      "NCCL_IB_DISABLE",   "NCCL_IB_HCA",
    "NCCL_IB_GID_INDEX",  "NCCL_NET",           "NCCL_NET_PLUGIN",   "NCCL_TUNER_PLUGIN", "NCCL_PROFILER_PLUGIN",
    "NCCL_NET_GDR_LEVEL", "NCCL_DMABUF_ENABLE", "NCCL_P2P_DISABLE",  "NCCL_P2P_LEVEL",    "NCCL_MNNVL_ENABLE",
    "NCCL_CUMEM_ENABLE",  "NCCL_CONF_FILE",     "GLOO_SOCKET_IFNAME"};

/// Null when it is not set.
inline const NetworkSetting* find_setting(const Network& network, std::string_view name) {
  for (const auto& setting : network.settings)
    if (setting.name == name) return &setting;
  return nullptr;
}

inline std::string setting_value(const Network& network, std::string_view name) {
  const auto* setting = find_setting(network, name);
  return setting != nullptr ? setting->value : "";
}

inline bool is_switched_on(const Network& network, std::string_view name) {
  return leading_int(trim(setting_value(network, name))).value_or(0) != 0;
}

inline bool is_peer_access_off(const Network& network) {
  return is_switched_on(network, "NCCL_P2P_DISABLE") ||
         one_of(lower(setting_value(network, "NCCL_P2P_LEVEL")), {"loc", "0"});
}

/// "^=mlx5_0:1,mlx5_1": prefixes with optional ports. "^" negates the whole list, and "=" asks for whole names.
class DeviceList {
 public:
  explicit DeviceList(std::string_view text) : negated_(starts_with(text, "^")) {
    text.remove_prefix(negated_ ? 1 : 0);
    exact_ = starts_with(text, "=");
    for (const auto& entry : words(text.substr(exact_ ? 1 : 0), ","))
      if (auto name = before(entry, ":"); !name.empty()) entries_.push_back({name, leading_int(after(entry, ":"))});
  }

  bool takes(const std::string& name, std::optional<int> port = {}) const {
    const auto matches = [&](const Entry& entry) {
      return (exact_ ? name == entry.name : starts_with(name, entry.name)) && entry.allows(port);
    };
    return (entries_.empty() || std::any_of(entries_.begin(), entries_.end(), matches)) != negated_;
  }

  /// Whether it asks for this very device, and not for a family of them.
  bool names(const std::string& name, int port) const {
    const auto is_it = [&](const Entry& entry) { return entry.name == name && entry.allows(port); };
    return !negated_ && std::any_of(entries_.begin(), entries_.end(), is_it);
  }

  /// The entries that stand for one device each, such as "mlx5_3".
  Strings whole_names() const {
    Strings all;
    for (const auto& entry : entries_)
      if (!negated_ && is_digit(entry.name.back()) && (exact_ || contains(entry.name, "_"))) add_once(all, entry.name);
    return all;
  }

 private:
  struct Entry {
    std::string name;
    std::optional<int> port;

    bool allows(std::optional<int> other) const { return !port || !other || port == other; }
  };

  bool negated_;
  bool exact_ = false;
  std::vector<Entry> entries_;
};

/// Null for a name that is not there.
inline const NetworkInterface* find_interface(const Network& network, const std::string& name) {
  for (const auto& each : network.interfaces.or_empty())
    if (each.name == name) return &each;
  return nullptr;
}

/// One whose version is not known is taken to be recent.
inline bool is_nccl_from(const Network& network, const char* version) {
  return network.nccl_version.empty() || at_least(network.nccl_version, version);
}

/// Before, it took interfaces that are down too, and libvirt's bridges like any other.
inline bool skips_idle_interfaces(const Network& network) { return is_nccl_from(network, "2.28"); }

/// Interfaces with an address of the wanted family, in the kernel's order.
inline Strings interfaces_in(const Network& network, std::string_view list_text) {
  constexpr std::size_t most_interfaces = 16;  // MAX_IFS
  const DeviceList list(list_text);
  const auto family = setting_value(network, "NCCL_SOCKET_FAMILY");
  std::multimap<int, std::string> by_place;
  for (const auto& each : network.interfaces.or_empty()) {
    if ((!each.running && skips_idle_interfaces(network)) || !list.takes(each.name)) continue;
    if (each.ipv4_place && family != "AF_INET6") by_place.emplace(*each.ipv4_place, each.name);
    if (each.ipv6_place && family != "AF_INET") by_place.emplace(*each.ipv6_place, each.name);
  }

  Strings names;
  for (const auto& entry : by_place)
    if (names.size() < most_interfaces) add_once(names, entry.second);
  return names;
}

/// NCCL ignores a value of one character.
inline bool names_interfaces(const Network& network) { return setting_value(network, "NCCL_SOCKET_IFNAME").size() > 1; }

/// With NCCL_COMM_ID the ranks meet over the interface in that address's subnet.
inline Fact<Strings> interface_toward_root(const Network& network) {
  for (const auto& each : network.interfaces.or_empty()) {
    if (!each.reaches_root) return not_examined("NCCL_COMM_ID is no IPv4 address, and envprobe looks up no name");
    if (*each.reaches_root) return found(Strings{each.name}, "NCCL_COMM_ID");
  }
  return absent("NCCL_COMM_ID");
}

/// When it is absent, `detail` is the setting that leaves none.
inline Fact<Strings> choose_interfaces(const Network& network) {
  if (!network.interfaces) return not_examined(network.interfaces.detail);
  // The transports need an interface of the list, also where the ranks meet over another.
  auto listed = interfaces_in(network, setting_value(network, "NCCL_SOCKET_IFNAME"));
  if (names_interfaces(network) && listed.empty()) return absent("NCCL_SOCKET_IFNAME");
  if (find_setting(network, "NCCL_COMM_ID") != nullptr) return interface_toward_root(network);
  if (names_interfaces(network)) return found(std::move(listed), "NCCL_SOCKET_IFNAME");

  const char* ordinary = skips_idle_interfaces(network) ? "^docker,lo,virbr" : "^docker,lo";
  for (const char* list : {"ib", ordinary, "docker", "lo", "virbr"})
    if (auto names = interfaces_in(network, list); !names.empty()) return found(std::move(names), "the default order");
  return absent("the default order");
}

inline bool is_active(const RdmaPort& port) { return port.state == "ACTIVE"; }
inline bool is_efa(const Hca& hca) { return hca.provider == "efa"; }
inline bool is_within_reach(const Hca& hca) {
  return hca.node.access == Access::opens || hca.node.access == Access::not_examined;
}
inline std::string port_name(const Hca& hca, const RdmaPort& port) {
  return cat(hca.name, ":", std::to_string(port.number));
}

/// From 2.27, an empty NCCL_NET_PLUGIN is a list of none. Before, it stood for the default.
inline bool turns_plugins_off(const Network& network) {
  const auto* setting = find_setting(network, "NCCL_NET_PLUGIN");
  if (setting == nullptr) return false;
  return lower(setting->value) == "none" || (setting->value.empty() && is_nccl_from(network, "2.27"));
}

inline bool loads(const NetworkPlugin& plugin) { return !plugin.path.empty() && plugin.missing.empty(); }

/// Null where NCCL's own transports serve.
inline const NetworkPlugin* network_plugin(const Network& network) {
  const bool is_refused =
      one_of(lower(setting_value(network, "NCCL_NET")), {"socket", "ib"}) || turns_plugins_off(network);
  for (const auto& plugin : network.plugins)
    if (!is_refused && plugin.setting == "NCCL_NET_PLUGIN" && loads(plugin)) return &plugin;
  return nullptr;
}

/// With NCCL_NET=IB it fails, where it would otherwise go on over TCP.
inline bool demands_rdma(const Network& network) { return lower(setting_value(network, "NCCL_NET")) == "ib"; }

inline bool lacks_verbs(const Network& network) { return network.verbs_library.state == State::absent; }

inline bool lacks_provider(const Network& network, const Hca& hca) {
  return network.verbs_providers && !hca.provider.empty() && !has(*network.verbs_providers, hca.provider);
}

/// The setting that keeps NCCL from RDMA; null for none.
inline const NetworkSetting* rdma_switched_off_by(const Network& network, const Hca& hca) {
  if (lower(setting_value(network, "NCCL_NET")) == "socket") return find_setting(network, "NCCL_NET");
  if (is_efa(hca) && turns_plugins_off(network)) return find_setting(network, "NCCL_NET_PLUGIN");
  // libfabric, which drives EFA, does not read it.
  const bool is_disabled = is_switched_on(network, "NCCL_IB_DISABLE") && !is_efa(hca);
  return is_disabled ? find_setting(network, "NCCL_IB_DISABLE") : nullptr;
}

/// A plugin may bring its own way to the adapter.
inline bool has_software_for(const Network& network, const Hca& hca) {
  if (network_plugin(network) != nullptr) return true;
  return !is_efa(hca) && !lacks_verbs(network) && !lacks_provider(network, hca);
}

inline bool is_listed(const Network& network, const Hca& hca, const RdmaPort& port) {
  if (is_efa(hca)) return true;
  const bool has_known_layer = one_of(port.link_layer, {"InfiniBand", "Ethernet"});
  return has_known_layer && DeviceList(setting_value(network, "NCCL_IB_HCA")).takes(hca.name, port.number);
}

inline bool is_chosen(const Network& network, const Hca& hca, const RdmaPort& port) {
  const bool can_serve = is_within_reach(hca) && has_software_for(network, hca) && is_active(port);
  return can_serve && rdma_switched_off_by(network, hca) == nullptr && is_listed(network, hca, port);
}

/// Calls `visit(hca, port)`.
template <class Visit>
void for_each_port(const Network& network, Visit visit) {
  for (const auto& hca : network.hcas.or_empty())
    for (const auto& port : hca.ports) visit(hca, port);
}

/// Fills in the members that follow from the rest.
inline void choose_network(Network& network) {
  network.socket_interfaces = choose_interfaces(network);
  network.rdma_ports.clear();
  for_each_port(network, [&](const Hca& hca, const RdmaPort& port) {
    if (is_chosen(network, hca, port)) network.rdma_ports.push_back(port_name(hca, port));
  });

  const bool has_idle_hcas = !network.hcas.or_empty().empty() && network.rdma_ports.empty();
  if (!network.hcas) {
    network.transport = Transport::unknown;
  } else if (network_plugin(network) != nullptr && !has_idle_hcas) {
    network.transport = Transport::plugin;
  } else {
    network.transport = network.rdma_ports.empty() ? Transport::tcp : Transport::rdma;
  }
}

/// "8 x InfiniBand 400 Gb/s, 1 x Ethernet 200 Gb/s", of the ports that pass `counts(hca, port)`.
template <class Test>
std::string describe_ports(const Network& network, Test counts) {
  std::map<std::string, std::size_t, std::greater<>> kinds;
  for_each_port(network, [&](const Hca& hca, const RdmaPort& port) {
    const auto rate = port.gbit.empty() ? "" : cat(" ", port.gbit, " Gb/s");
    if (counts(hca, port)) ++kinds[(is_efa(hca) ? "EFA" : port.link_layer) + rate];
  });

  Strings parts;
  for (const auto& kind : kinds) parts.push_back(cat(std::to_string(kind.second), " x ", kind.first));
  return join(parts, ", ");
}

inline std::string describe_active_ports(const Network& network) {
  return describe_ports(network, [](const Hca&, const RdmaPort& port) { return is_active(port); });
}

/// The interfaces and adapters of a host, taken as passed in, in place of those that the software came with.
inline void take_network_of_host(Network& network, const Network& host) {
  network.interfaces = host.interfaces;
  for (auto& each : network.interfaces.value) each.reaches_root.reset();
  network.hcas = host.hcas;
  for (auto& hca : network.hcas.value) hca.node.access = Access::not_examined;
  network.peer_memory = host.peer_memory;
  network.locked_memory = not_examined("it is set where the job starts");
  network.imex_channels = not_examined("it is set where the job starts");
  choose_network(network);
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
