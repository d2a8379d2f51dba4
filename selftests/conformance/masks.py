# SPDX-License-Identifier: GPL-2.0
"""The attributes of modify_qp, in the groups that transitions take."""
from enum import IntFlag

from .uverbs import State


class Mask(IntFlag):
    (STATE, CUR_STATE, SQD_NOTIFY, ACCESS, PKEY_INDEX, PORT, QKEY, PATH,
     PATH_MTU, TIMEOUT, RETRIES, RNR_RETRIES, RQ_PSN, READS, ALTERNATE_PATH,
     RNR_TIMER, SQ_PSN, SERVED_READS, MIGRATION, CAPACITY,
     DEST_QPN) = (1 << bit for bit in range(21))


NONE = Mask(0)
UPWARDS = (State.RESET, State.INIT, State.RTR, State.RTS)

PLACE = Mask.PKEY_INDEX | Mask.PORT
PEER = Mask.PATH | Mask.PATH_MTU | Mask.DEST_QPN | Mask.RQ_PSN
RESPONDER = Mask.SERVED_READS | Mask.RNR_TIMER
REQUESTER = (Mask.SQ_PSN | Mask.TIMEOUT | Mask.RETRIES | Mask.RNR_RETRIES |
             Mask.READS)
