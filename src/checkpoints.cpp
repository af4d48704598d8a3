// The reader and the writer of checkpoints.

#include <hone/nn/safetensors.hpp>

namespace hone::detail {

template void write_safetensors(std::ostream&, const TensorFile&);
template TensorFile read_safetensors(std::string_view, const std::string&);

}  // namespace hone::detail
