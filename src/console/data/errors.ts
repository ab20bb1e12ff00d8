import { ApiError } from "anyrt/client";

/** Whether a save was refused because it was made to an older revision. */
export function isConflict(error: unknown): boolean {
  return error instanceof ApiError && error.code === "conflict";
}

/** Whether the server is out of reach or restarting, so that the same request may work later. */
export function isAway(error: unknown): boolean {
  return (
    error instanceof ApiError && (error.code === "unreachable" || [502, 503, 504].includes(error.status ?? 0))
  );
}

/** Thrown in a form, it is shown at the field with that `name`. */
export function wrongField(field: string, message: string): ApiError {
  return new ApiError("invalid_argument", message, { fields: [{ field, message }] });
}

/** For a `catch`: puts a refusal that names no field at the one that `fields` has for its code. */
export function atFields(fields: Record<string, string>): (error: unknown) => never {
  return (error) => {
    const field = error instanceof ApiError && !error.fields && fields[error.code];
    throw field ? wrongField(field, error.message) : error;
  };
}
