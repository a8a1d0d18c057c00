import { hasCode, type Identity, type SignInOptions } from "@runassay/core";
import useSWR, { mutate, type SWRResponse } from "swr";
import { client } from "./client.ts";

/** Who is signed in, or null for a visitor. */
export function useIdentity(): SWRResponse<Identity | null> {
  return useSWR("identity", () =>
    client.whoami().catch((error: unknown) => {
      if (hasCode(error, "UNAUTHENTICATED")) return null;
      throw error;
    }),
  );
}

export function useSignInOptions(): SWRResponse<SignInOptions> {
  return useSWR("signInOptions", () => client.signInOptions());
}

/** Brings up the sign-in page if this error means that the session has ended. */
export function noticeSignOut(error: unknown): void {
  if (hasCode(error, "UNAUTHENTICATED")) void mutate("identity");
}
