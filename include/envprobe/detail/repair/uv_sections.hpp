// Changes a package of a uv project in the extra or the group that names it. A second pin elsewhere would clash.
#pragma once

#include "envprobe/detail/engine/shell.hpp"
#include "envprobe/detail/releases/names.hpp"
#include "envprobe/model/python.hpp"

ENVPROBE_BEGIN_NAMESPACE
namespace detail {

inline bool may_be_repinned(const std::string& name) { return is_gpu_distribution(name) || name == "numpy"; }

/// An item of `Python::manifest_places`. `section` is empty for the main dependencies.
inline std::string manifest_place(const std::string& name, const std::string& section, bool is_group) {
  if (section.empty()) return name;
  if (is_group && section == "dev") return name + " --dev";
  return cat(name, is_group ? " --group " : " --optional ", section);
}

/// From the lines of a pyproject.toml. Which of two conflicting extras is installed it does not show, so none counts.
inline Strings manifest_places_in(std::string_view manifest) {
  const bool has_conflicts = contains(manifest, "\nconflicts");
  Strings places;
  std::string table;
  std::string key;
  for (const auto& line : lines(manifest)) {
    const auto text = trim(before(line, "#"));
    if (starts_with(text, "[") && !contains(text, ",") && !contains(text, "=")) table = trim(text, "[] ");
    const bool starts_list = starts_with(trim(after(text, "=")), "[");
    if (starts_list) key = distribution_name(trim(before(text, "="), " \"'"));

    const bool is_main = table == "project" && key == "dependencies";
    const bool is_old_dev = table == "tool.uv" && key == "dev-dependencies";
    const bool is_group = table == "dependency-groups" || is_old_dev;
    const bool is_extra = table == "project.optional-dependencies";
    if (!is_main && (has_conflicts || (!is_group && !is_extra))) continue;

    const auto section = is_old_dev ? "dev" : key;
    for (const auto& item : words(starts_list ? after(text, "[") : text, "\"'"))
      if (const auto name = distribution_name(item.substr(0, item.find_first_of(" [<>=!~;@"))); may_be_repinned(name))
        add_once(places, manifest_place(name, is_main ? "" : section, is_group));
  }
  return places;
}

/// uv's options for each section that names a requirement's package; empty text for the main one.
inline Strings sections_naming(const Strings& places, const std::string& requirement) {
  const auto name = requirement.substr(0, requirement.find_first_of(" [<>=!~;@"));
  Strings sections;
  for (const auto& place : places)
    if (before(place, " ") == name) sections.push_back(after(place, " "));
  return sections;
}

inline bool is_uv_command(const Action& action, Words commands) {
  const auto& all = action.kind == ActionKind::command ? action.arguments : action.program;
  return all.size() > 1 && all[0] == "uv" && one_of(all[1], commands);
}

/// One command for each section. Only the last may lock, since the pins clash until then.
inline Actions split_by_section(const Action& whole, const Strings& places, const std::string& usual) {
  std::map<std::string, Strings> by_section;
  for (const auto& requirement : whole.arguments) {
    auto sections = sections_naming(places, requirement);
    if (sections.empty()) sections = {usual};
    for (const auto& section : sections) by_section[section].push_back(requirement);
  }

  Actions parts;
  for (const auto& [section, requirements] : by_section) {
    if (!parts.empty()) add_once(parts.back().options, "--frozen");
    parts.push_back(whole);
    parts.back().arguments = requirements;
    append(parts.back().program, words(section));
  }
  return parts;
}

/// A package that the project does not name yet goes with the first that it does.
inline Actions in_their_sections(const Actions& actions, const Strings& places) {
  std::optional<std::string> usual;
  for (const auto& action : actions) {
    if (!is_uv_command(action, {"add", "remove"})) continue;
    for (const auto& requirement : action.arguments)
      if (const auto sections = sections_naming(places, requirement); !usual && !sections.empty())
        usual = has(sections, "") ? "" : sections.front();
  }
  if (!usual) return actions;

  Actions all;
  for (auto action : actions) {
    // A plain sync would remove what only that section brings.
    if (is_uv_command(action, {"sync"}) && action.kind == ActionKind::command)
      append(action.arguments, words(replace_all(*usual, "--optional", "--extra")));
    append(all, is_uv_command(action, {"add", "remove"}) ? split_by_section(action, places, *usual) : Actions{action});
  }
  return all;
}

}  // namespace detail
ENVPROBE_END_NAMESPACE
