# SPDX-License-Identifier: GPL-2.0
"""Compares our drivers with the in-tree ones; see docs/evidence.md."""
