# SPDX-License-Identifier: GPL-2.0
"""From dkms install to traffic between two hosts: make demo."""
