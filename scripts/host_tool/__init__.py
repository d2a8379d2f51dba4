# SPDX-License-Identifier: GPL-2.0
"""The verbena command. It needs only Python's standard library."""
