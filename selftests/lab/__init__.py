# SPDX-License-Identifier: GPL-2.0
"""Provisions and boots guests that have a modelled NIC; see docs/lab.md."""
