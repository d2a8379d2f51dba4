# SPDX-License-Identifier: GPL-2.0
"""EFA's scenarios, and how to read its trace."""
