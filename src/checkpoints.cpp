// The reader and the writer of checkpoints.

#include <hone/nn/safetensors.hpp>

namespace hone::detail {

template void write_safetensors(std::ostream&, const TensorFile&);
template TensorFile read_safetensors(std::string_view, const std::string&);
template std::string names_as_json(const std::vector<std::string>&);
template std::vector<std::string> names_from_json(std::string_view, const std::string&);

}  // namespace hone::detail
