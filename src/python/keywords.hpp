// Python's keyword arguments as C++ fields, with names for enumerators.
#pragma once

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <hone/core/config.hpp>
#include <initializer_list>
#include <string>
#include <vector>

#include "bindings.hpp"

namespace hone::python {

using Names = std::vector<std::string_view>;

/// Of an enumeration that has `to_string`.
template <class Enum>
Names names_of() {
  Names names;
  while (to_string(static_cast<Enum>(names.size())) != "invalid") {
    names.push_back(to_string(static_cast<Enum>(names.size())));
  }
  return names;
}

/// The enumerator in the place that `name` has among the names.
template <class Enum>
Enum named(std::string_view what, std::string_view name, const Names& names) {
  std::string choices;
  for (std::size_t place = 0; place < names.size(); ++place) {
    if (names[place] == name) {
      return static_cast<Enum>(place);
    }
    choices += detail::concatenate(place == 0 ? "'" : ", '", names[place], "'");
  }
  detail::throw_misuse(what, " is '", name, "', but must be one of ", choices);
}

/// Reads each field that is there. `finish` refuses any that is left.
class Keywords {
 public:
  explicit Keywords(const nb::dict& given) : left_(nb::steal<nb::dict>(PyDict_Copy(given.ptr()))) {}

  /// Returns whether it was given.
  template <class Field>
  bool read(const char* name, Field& field) {
    if (left_.empty() || !left_.contains(name)) {
      return false;
    }
    const nb::object value = left_.attr("pop")(name);
    if constexpr (std::is_same_v<Field, bool>) {
      // As a truth value, "no" would mean yes.
      if (nb::isinstance<nb::str>(value)) {
        refuse(name, value);
      }
      field = static_cast<bool>(nb::bool_(value));
    } else if constexpr (std::is_same_v<Field, nb::object>) {
      field = value;
    } else if (!nb::try_cast(value, field)) {
      refuse(name, value);
    }
    return true;
  }

  /// For an enumeration that has no `to_string`.
  template <class Enum>
  void read(const char* name, Enum& field, std::initializer_list<std::string_view> names) {
    if (std::string text; read(name, text)) {
      field = named<Enum>(name, text, names);
    }
  }

  template <class Enum>
  void read_named(const char* name, Enum& field) {
    if (std::string text; read(name, text)) {
      field = named<Enum>(name, text, names_of<Enum>());
    }
  }

  void finish() const {
    if (!left_.empty()) {
      const nb::str name = nb::repr((*left_.begin()).first);
      throw nb::type_error(
          detail::concatenate("unexpected keyword argument ", name.c_str()).c_str());
    }
  }

 private:
  [[noreturn]] static void refuse(const char* name, const nb::object& value) {
    throw nb::type_error(detail::concatenate(name, " cannot be ", nb::repr(value).c_str()).c_str());
  }

  nb::dict left_;
};

}  // namespace hone::python
