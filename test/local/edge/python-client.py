"""Lists and calls tools with the official Python client: python-client.py URL KEY MODE, with the arguments on stdin."""

import asyncio
import json
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(url, key, mode):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60) as http:
        async with Client(streamable_http_client(url, http_client=http), mode=mode) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            run = (await client.call_tool("verify_patch", json.load(sys.stdin))).structured_content
            read = await client.call_tool("get_run", {"runId": run["id"], "waitSeconds": 50})
            print(json.dumps({"revision": client.protocol_version, "tools": tools, "run": read.structured_content}))


asyncio.run(main(*sys.argv[1:]))
