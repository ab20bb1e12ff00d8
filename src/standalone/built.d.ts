// scripts/build-package.ts gives the bundler this module. Bytes in it are deflated, and then in base64.

import type { Layout } from "../kernel/layout.ts";
import type { GuestFiles } from "./answers.ts";

export declare const ENGINE: { tag: string; layout: Layout };
export declare const WASM: string;
/** The oldest first. New kernels start from the last. */
export declare const BOOT_IMAGES: { id: string; image: string }[];
/** The script that brings a prelude to level 1 is the first. */
export declare const UPGRADES: string[];
export declare const GUEST_FILES: GuestFiles;
/** The bundle of worker.ts, as a script. */
export declare const WORKER: string;
