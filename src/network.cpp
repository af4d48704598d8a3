// The network on the back end HONE_BACKEND, which the header HONE_BACKEND_HEADER declares.

#include <hone/nn/dense_network.hpp>

#include HONE_BACKEND_HEADER

namespace hone::detail {

template std::unique_ptr<Network> make_network(HONE_BACKEND&, const nn::Architecture&,
                                               const nn::Training&);

}  // namespace hone::detail
