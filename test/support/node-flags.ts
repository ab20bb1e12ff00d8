/**
 * For a process that a test starts. V8 spends over a second on optimising the engine, which is more than all else
 * that such a process does. With this budget it does so only for heavy cells. A run that judges time goes without.
 */
export const NODE_FLAGS = process.env.ANYRT_STRESS === undefined ? ["--wasm-tiering-budget=1000000000"] : [];
