// The network on the back end HONE_BACKEND, which the header HONE_BACKEND_HEADER declares.

#include <hone/nn/dense_network.hpp>
#include <hone/nn/int8_network.hpp>

#ifdef HONE_ON_CPU
#include "cpu_products.hpp"
#endif

#include HONE_BACKEND_HEADER

namespace hone::detail {

template std::unique_ptr<Network> make_network(HONE_BACKEND&, const nn::Architecture&,
                                               const nn::Training&);
template std::unique_ptr<Network> make_int8_network(HONE_BACKEND&, const nn::Architecture&,
                                                    std::vector<Int8Layer>&&);

}  // namespace hone::detail
