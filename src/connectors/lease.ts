/** How often an actuator that has something to send again asks whether it may act. */
export const LEASE_CHECK_MS = 50;
