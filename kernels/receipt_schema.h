#pragma once

#include <string_view>

namespace kernelgraph::kernels {

// Of what probes write and the gate reads.
inline constexpr std::string_view kReceiptSchema = "apr-kernel-receipt/v1";

}  // namespace kernelgraph::kernels
