# SPDX-License-Identifier: GPL-2.0
"""Times create_qp on the HIP08 model under both drivers: make benchmark."""
