# SPDX-License-Identifier: GPL-2.0
"""The tests that run on the host, most of them by booting guests."""
