# SPDX-License-Identifier: GPL-2.0
"""Conformance of the hns driver, on HIP08 and HIP09."""
