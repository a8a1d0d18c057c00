import * as z from "zod";

// zod tries `new Function` as it builds its first schema, which the Content-Security-Policy forbids.
z.config({ jitless: true });
