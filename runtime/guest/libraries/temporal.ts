// It reads the clock through `Date` and each zone's rules through `Intl`, so both are the run's, and are recorded.
export { Temporal, toTemporalInstant } from "temporal-polyfill/full/implementation";
