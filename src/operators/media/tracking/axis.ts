// A Kalman filter for one coordinate that moves at a slowly changing speed. Its state is plain data.

export interface Axis {
  readonly at: number;
  /** In units a second. */
  readonly speed: number;
  readonly atVariance: number;
  readonly covariance: number;
  readonly speedVariance: number;
}

/** Says how the speed wanders: an Ornstein–Uhlenbeck process, so that a long guess comes to rest. */
export interface Motion {
  /** The standard deviation of the speed, in the long run. */
  readonly usualSpeed: number;
  /** The seconds over which a speed is forgotten. */
  readonly persistence: number;
}

export function startAxis(at: number, error: number, { usualSpeed }: Motion): Axis {
  return { at, speed: 0, atVariance: error ** 2, covariance: 0, speedVariance: usualSpeed ** 2 };
}

export function predict(axis: Axis, seconds: number, { usualSpeed, persistence }: Motion): Axis {
  const lost = -Math.expm1(-seconds / persistence);
  const [kept, travel, variance] = [1 - lost, persistence * lost, usualSpeed ** 2];
  const wander = variance * persistence * Math.max(0, 2 * (seconds - travel) - travel * lost);
  return {
    at: axis.at + travel * axis.speed,
    speed: kept * axis.speed,
    atVariance: axis.atVariance + travel * (2 * axis.covariance + travel * axis.speedVariance) + wander,
    covariance: kept * (axis.covariance + travel * axis.speedVariance) + variance * travel * lost,
    speedVariance: kept * kept * axis.speedVariance + variance * (1 - kept * kept),
  };
}

/** Takes in a measurement with this standard deviation. */
export function correct(axis: Axis, measured: number, error: number): Axis {
  const total = axis.atVariance + error ** 2;
  const [atGain, speedGain] = [axis.atVariance / total, axis.covariance / total];
  return {
    at: axis.at + atGain * (measured - axis.at),
    speed: axis.speed + speedGain * (measured - axis.at),
    atVariance: (1 - atGain) * axis.atVariance,
    covariance: (1 - atGain) * axis.covariance,
    speedVariance: axis.speedVariance - speedGain * axis.covariance,
  };
}
