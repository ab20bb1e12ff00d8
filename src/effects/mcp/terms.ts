// The public types reach this, and must not reach the MCP SDK's, which the package does not ship.

export interface CallTerms {
  signal: AbortSignal;
  timeoutMs: number;
}
