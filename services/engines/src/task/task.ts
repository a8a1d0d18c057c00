import {
  membersOf,
  resolveModel,
  type Finding,
  type TaskCheck,
  type TaskNode,
  type TaskResult,
  type TaskSpec,
} from "@runassay/core";
import { sha256Hex } from "@runassay/mesh";
import type { Job } from "../job.ts";
import type { Member, Message, Reply } from "../models/chat.ts";
import { Models } from "../models/models.ts";
import { extractorFor, type Extractor } from "./answers/extractors.ts";
import { joined } from "./prompts.ts";
import { settingsOf, type Settings } from "./settings.ts";

/** One attempt's place in an ensemble. A member with several samples has several. */
export interface Seat {
  id: string;
  /** The provider and model, under which its record is kept. */
  name: string;
  member: Member;
}

export interface Step extends Pick<TaskNode, "id" | "role" | "dependsOn"> {
  /** By default, the first. */
  seat?: Seat | undefined;
  messages: Message[];
  unwanted?: AbortSignal;
}

/** What a way of working arrives at. */
export interface Output extends Partial<Pick<TaskResult, "votes" | "consistency" | "consistencyMethod">> {
  text: string | null;
  /** The nodes that the text comes from. */
  nodes: string[];
  answer?: string | undefined;
  confidence?: number | undefined;
  confidenceNote?: string;
  /** Whether some reply could not be used. */
  degraded?: boolean;
}

/** One run in progress: its settings, and the record of what it has done. */
export class Task {
  readonly spec: TaskSpec;
  readonly job: Job;
  readonly settings: Settings;
  readonly models: Models;
  readonly seats: [Seat, ...Seat[]];
  /** The context and the prompt, as every call gets them. */
  readonly question: string;
  readonly extractor: Extractor | undefined;
  readonly nodes = new Map<string, TaskNode>();
  readonly checks: TaskCheck[] = [];
  readonly findings: Finding[] = [];

  constructor(spec: TaskSpec, job: Job) {
    this.spec = spec;
    this.job = job;
    this.settings = settingsOf(job.env);
    this.models = new Models(job, spec);
    const members = membersOf(spec);
    const seatAt = (at: number): Seat => {
      const member = members[at % members.length] ?? {};
      const { provider, model } = resolveModel(member, job.credentials);
      return { id: String(at + 1), name: `${provider}/${model}`, member };
    };
    const count = members.length * (spec.samples ?? 1);
    this.seats = [seatAt(0), ...Array.from({ length: count - 1 }, (_, at) => seatAt(at + 1))];
    const [only, ...others] = spec.subtasks ?? [];
    this.question = joined(spec.context, spec.prompt, others.length === 0 && only?.prompt);
    this.extractor = extractorFor(spec.outputExtractor, joined(this.question, others.at(-1)?.prompt));
  }

  async call({ id, role, dependsOn, seat = this.seats[0], messages, unwanted }: Step): Promise<Reply> {
    const reply = await this.models.call({ id, member: seat.member, messages, unwanted });
    const { toolCalls: _, ...node } = reply;
    // A graph that is routed again calls its subtasks anew.
    const earlier = this.nodes.get(id);
    if (earlier && earlier.startedAt !== node.startedAt)
      this.nodes.set(`earlier/${id}`, { ...earlier, id: `earlier/${id}` });
    this.nodes.set(id, { ...node, role, dependsOn, digest: `sha256:${sha256Hex(node.text)}` });
    this.job.progress(`${id}: ${reply.status}`);
    return reply;
  }

  /** Records a call that was planned and not made. */
  skip({ id, role, dependsOn, seat = this.seats[0] }: Omit<Step, "messages">, stopReason: string): void {
    const { provider, model } = resolveModel(seat.member, this.job.credentials);
    const unmade = { attempts: 0, inputTokens: 0, outputTokens: 0, startedAt: new Date().toISOString(), durationMs: 0 };
    this.nodes.set(id, { id, provider, model, status: "skipped", stopReason, text: "", ...unmade, role, dependsOn });
  }

  note(code: string, message: string): void {
    if (!this.findings.some((finding) => finding.code === code)) this.findings.push({ code, message });
  }
}
