/* SPDX-License-Identifier: GPL-2.0 */
/* What the program and its module agree on. */
#ifndef SELFTESTS_KERNEL_CASES_H
#define SELFTESTS_KERNEL_CASES_H

/* The module's "state" parameter. Its "report" says more in words. */
enum case_state {
	CASE_RUNNING,
	CASE_AWAITS_REMOVAL,
	CASE_PASSED,
	CASE_FAILED,
	CASE_SKIPPED,
};

/* The "timing_stage" parameter. The benchmark itself sets TIMING_STARTED. */
enum timing_stage {
	TIMING_SETS_UP,
	TIMING_READY,
	TIMING_STARTED,
	TIMING_DONE,
};

/* As many as a parameter can list. */
#define TIMING_SAMPLES 256

/* What the program must see to, besides loading the module. */
enum case_need {
	NEEDS_NOTHING,
	NEEDS_VERBENA,
	NEEDS_VERBENA_ON_HNS,
	NEEDS_VERBENA_ON_MLX5,
	NEEDS_RESET,
	NEEDS_UNBIND,
};

/* Each name is a function of the module. */
#define KERNEL_CASES(CASE)                                     \
	CASE(send_and_receive, NEEDS_NOTHING)                  \
	CASE(immediates, NEEDS_NOTHING)                        \
	CASE(receive_opcodes, NEEDS_VERBENA_ON_HNS)            \
	CASE(inline_data, NEEDS_NOTHING)                       \
	CASE(inline_data_in_pieces, NEEDS_VERBENA_ON_HNS)      \
	CASE(inline_data_in_whole_sges, NEEDS_NOTHING)         \
	CASE(inline_data_of_odd_lengths, NEEDS_VERBENA_ON_HNS) \
	CASE(gather_and_scatter, NEEDS_NOTHING)                \
	CASE(empty_sges, NEEDS_NOTHING)                        \
	CASE(write_and_read, NEEDS_NOTHING)                    \
	CASE(atomics, NEEDS_NOTHING)                           \
	CASE(datagrams, NEEDS_NOTHING)                         \
	CASE(datagram_qkeys, NEEDS_NOTHING)                    \
	CASE(srq_serves_two_qps, NEEDS_NOTHING)                \
	CASE(srq_full_and_wrapping, NEEDS_NOTHING)             \
	CASE(srq_slots_outlive_a_qp, NEEDS_NOTHING)            \
	CASE(srq_events, NEEDS_NOTHING)                        \
	CASE(rings_wrap, NEEDS_NOTHING)                        \
	CASE(indices_outgrow_16_bits, NEEDS_NOTHING)           \
	CASE(full_send_queue, NEEDS_NOTHING)                   \
	CASE(full_receive_queue, NEEDS_NOTHING)                \
	CASE(selective_signalling, NEEDS_NOTHING)              \
	CASE(signalling_everything, NEEDS_NOTHING)             \
	CASE(destroy_purges_a_shared_cq, NEEDS_NOTHING)        \
	CASE(qp_is_empty_after_reset, NEEDS_NOTHING)           \
	CASE(posting_too_early, NEEDS_NOTHING)                 \
	CASE(oversized_requests, NEEDS_VERBENA_ON_MLX5)        \
	CASE(foreign_opcodes, NEEDS_VERBENA)                   \
	CASE(bad_local_key, NEEDS_NOTHING)                     \
	CASE(bad_remote_key, NEEDS_NOTHING)                    \
	CASE(message_too_long, NEEDS_NOTHING)                  \
	CASE(receiver_not_ready, NEEDS_NOTHING)                \
	CASE(silent_peer, NEEDS_NOTHING)                       \
	CASE(error_state_flushes, NEEDS_NOTHING)               \
	CASE(drain_in_each_context, NEEDS_NOTHING)             \
	CASE(one_event_per_arming, NEEDS_NOTHING)              \
	CASE(solicited_events, NEEDS_NOTHING)                  \
	CASE(arming_over_unread_entries, NEEDS_NOTHING)        \
	CASE(events_on_each_vector, NEEDS_NOTHING)             \
	CASE(fast_registration, NEEDS_NOTHING)                 \
	CASE(fast_registration_limits_access, NEEDS_NOTHING)   \
	CASE(registration_in_a_chain, NEEDS_NOTHING)           \
	CASE(local_invalidate, NEEDS_VERBENA_ON_HNS)           \
	CASE(send_with_invalidate, NEEDS_NOTHING)              \
	CASE(work_ends_at_device_reset, NEEDS_RESET)           \
	CASE(work_ends_at_unbind, NEEDS_UNBIND)

#endif
