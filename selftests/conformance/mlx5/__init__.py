# SPDX-License-Identifier: GPL-2.0
"""mlx5's scenarios, and how to read its trace."""
