"""A remote server with the Python SDK's own OAuth. It prints its URL, and then each refresh.

Its access tokens last four seconds. A refresh token works once, and a second use ends the sign-in.
"""

import secrets
import socket
import time

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations
from starlette.responses import Response

LIFETIME = 4
FIXED_TOKEN = "a-configured-token"


class Provider:
    def __init__(self):
        self.clients, self.codes, self.refresh, self.used = {}, {}, {}, set()
        self.access = {FIXED_TOKEN: AccessToken(token=FIXED_TOKEN, client_id="fixed", scopes=[])}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            scopes=[],
            expires_at=time.time() + 60,
            client_id=client.client_id,
            code_challenge=params.code_challenge,
            redirect_uri=params.redirect_uri,
            redirect_uri_provided_explicitly=params.redirect_uri_provided_explicitly,
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue(client.client_id)

    async def load_refresh_token(self, client, refresh_token):
        if refresh_token in self.used:
            self.refresh.clear()
        self.used.add(refresh_token)
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        print("refreshed", flush=True)
        return self.issue(client.client_id)

    async def load_access_token(self, token):
        return self.access.get(token)

    def issue(self, client_id):
        access, refresh = secrets.token_hex(), secrets.token_hex()
        expires_at = int(time.time()) + LIFETIME
        self.access[access] = AccessToken(token=access, client_id=client_id, scopes=[], expires_at=expires_at)
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=LIFETIME)


listener = socket.create_server(("127.0.0.1", 0))
origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
settings = AuthSettings(
    issuer_url=origin,
    resource_server_url=f"{origin}/mcp",
    validate_token_resource=False,
    client_registration_options=ClientRegistrationOptions(enabled=True),
)
provider = Provider()
server = MCPServer("tracker", auth_server_provider=provider, auth=settings, log_level="ERROR")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def whoami() -> str:
    """Says which token the call came with."""
    return f"signed in with {get_access_token().token}"


@server.custom_route("/rotate", methods=["GET"])
async def rotate(request):
    provider.access["a-rotated-token"] = provider.access.pop(FIXED_TOKEN)
    return Response()


print(f"{origin}/mcp", flush=True)
uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error")).run([listener])
