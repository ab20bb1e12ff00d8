// From a request to its token, whose rate is counted here.

import { admit, type Needs } from "../api/access.ts";
import { findToken, ownerToken, type TokenSummary } from "../api/tokens.ts";
import { AnyrtError } from "../base/errors.ts";
import { sha256 } from "../base/ids.ts";
import { grouped } from "../base/measure.ts";
import type { System } from "../runtime.ts";
import { WORKSPACE } from "./input.ts";
import { RateLimit } from "./quotas.ts";
import { type Admitted, bearerOf, type HttpContext, type Service } from "./route.ts";
import { findSession } from "./sessions.ts";

export function invalidToken(cause: string = "The token is unknown, revoked or expired."): AnyrtError {
  return new AnyrtError("unauthorized", `${cause} "anyrt tokens create" makes one.`);
}

export class Callers {
  private readonly system: System;
  private readonly ownerHash: string;
  private readonly takesSessions: boolean;
  private readonly rate: RateLimit;

  constructor({ system, printedHash }: Service, ownerSecret: string) {
    this.takesSessions = printedHash !== undefined;
    this.system = system;
    this.ownerHash = sha256(ownerSecret);
    this.rate = new RateLimit(system.config.server.requestsPerMinute);
  }

  /** For a request with no token, which is counted by where it came from. */
  countStranger(context: HttpContext): void {
    this.count(context, `address ${context.env.incoming.socket.remoteAddress}`);
  }

  async admit(context: HttpContext, needs: Needs): Promise<Omit<Admitted, "fields">> {
    const secret = bearerOf(context);
    const token = secret === undefined ? undefined : await this.find(secret);
    if (secret === undefined || !token) {
      this.countStranger(context);
      throw secret
        ? invalidToken()
        : invalidToken('This needs a token, in the header "Authorization: Bearer TOKEN".');
    }
    context.set("token", token.name);
    this.count(context, `token ${token.name}`);
    return {
      caller: await admit(this.system.store, token, needs, context.req.query(WORKSPACE)),
      isStillValid: async () => (await this.find(secret)) !== undefined,
    };
  }

  private async find(secret: string): Promise<TokenSummary | undefined> {
    if (sha256(secret) === this.ownerHash) return ownerToken();
    const { db } = this.system.store;
    return (await findToken(db, secret)) ?? (this.takesSessions ? findSession(db, secret) : undefined);
  }

  private count(context: HttpContext, caller: string): void {
    const seconds = this.rate.count(caller, Date.now());
    if (seconds === 0) return;
    context.header("Retry-After", String(seconds));
    const limit = `${grouped(this.system.config.server.requestsPerMinute)} requests a minute`;
    throw new AnyrtError(
      "rate_limited",
      `The limit is ${limit} (server.requestsPerMinute). Wait ${seconds} s.`,
    );
  }
}
