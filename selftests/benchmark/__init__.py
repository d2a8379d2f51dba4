# SPDX-License-Identifier: GPL-2.0
"""What the control path costs under our drivers and under the in-tree ones."""
