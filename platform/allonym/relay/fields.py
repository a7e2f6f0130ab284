"""What the dialects' own fields hold. A field that is not here is data, and is all scanned."""

import re
from enum import Enum, auto


class Kind(Enum):
    TEXT = auto()
    SETTING = auto()  # a word of the protocol, a number or a switch
    ID = auto()
    CIPHERTEXT = auto()
    NAME = auto()  # a tool's, which must stay an identifier
    CONNECTION = auto()  # how the provider reaches a site or MCP server, which must stay usable
    SCHEMA = auto()
    DATA = auto()


_FIELDS = {
    Kind.TEXT: """
        messages input system instructions content text refusal reasoning reasoning_content
        reasoning_details thinking tool_calls function custom functions tools response_format
        json_schema description grammar definition prediction stop stop_sequences output outputs
        annotations citations citation url_citation cited_text document_title title source url
        variables context data file filename image_url input_audio audio web_search_options
        user_location approximate city region prompt action actions operation command commands path
        diff working_directory stdout stderr outcome error reason queries query results sources
        code logs result server_description output_config mcp_servers context_management edits
        tool_references tool_configuration configs default_config token top_logprobs logprobs
        page_age caller container keys pattern lines skills input_image_mask thread diagnostics
        extra_content google tool tool_changes always never
    """,
    Kind.SETTING: """
        type role status detail effort reasoning_effort verbosity service_tier tool_choice
        function_call format output_format encoding_format include modalities truncation summary
        media_type cache_control ttl voice mode syntax search_context_size environment phase
        require_approval display object error_code country timezone inference_geo speed
        prompt_cache_retention prompt_cache_options prompt_cache_breakpoint allowed_callers
        block_binding prefix_mismatch_behavior stream stream_options include_usage store strict
        include_obfuscation temperature top_p top_k n seed max_tokens max_completion_tokens
        max_output_tokens max_tool_calls max_uses max_num_results budget_tokens dimensions
        frequency_penalty presence_penalty logit_bias logprob bytes parallel_tool_calls index
        disable_parallel_tool_use is_error enabled defer_loading start_index end_index
        start_char_index end_char_index document_index exit_code timeout_ms max_output_length
        trigger keep clear_at_least background display_width display_height display_width_px
        display_height_px max_content_tokens max_characters compact_threshold task_budget
    """,
    Kind.ID: """
        id model call_id tool_call_id tool_use_id item_id approval_request_id container_id
        caller_id connector_id file_id file_ids vector_store_ids previous_response_id conversation
        fingerprint skill_id tool_id tunnel_id previous_message_id comparison_response_id
    """,
    Kind.CIPHERTEXT: """
        signature thought_signature encrypted_content encrypted_index encrypted_stdout resumption
        fallback_credit_token
    """,
    Kind.NAME: """
        name tool_name tool_names namespace allowed_tools server_label server_name mcp_server_name
        toolset_name exclude_tools clear_tool_inputs
    """,
    Kind.CONNECTION: """
        server_url headers authorization authorization_token allowed_domains blocked_domains
    """,
    Kind.SCHEMA: "parameters input_schema output_schema schema",
    Kind.DATA: "arguments metadata env filters attributes input_examples",
}
KINDS = {name: kind for kind, names in _FIELDS.items() for name in names.split()}

# A value counts as structural only if it has the shape of one. Anything else is scanned.
SHAPES = {
    Kind.SETTING: re.compile(
        r"[a-z][a-z0-9_./+-]{0,63}|\d{1,3}[a-z]?|[A-Z]{2}|[A-Z][a-z]+(/[\w+-]+){1,2}", re.ASCII
    ),
    Kind.ID: re.compile(r"[\w:.|=+/-]{1,512}", re.ASCII),
    Kind.CIPHERTEXT: re.compile(r"[\w:.=+/-]*", re.ASCII),
    Kind.NAME: re.compile(r"[\w.-]{1,128}", re.ASCII),
}

# The kinds of part that a caller's turn holds. Any other is data, whatever its fields are called.
PARTS = re.compile(r"(input_|output_)?text|refusal|document|tool_\w+|\w+_(result|location)")

IDENTITIES = ("user", "safety_identifier", "prompt_cache_key")

SCHEMA_WORDS = frozenset(["type", "format", "$schema", "contentEncoding", "contentMediaType"])
SCHEMA_REFERENCES = ("#/$defs/", "#/definitions/")  # what comes before a definition's name
SCHEMA_MAPS = frozenset(
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"]
)
SCHEMA_KEYWORDS = frozenset(
    """
    title description required pattern $ref $id $comment items prefixItems additionalItems
    additionalProperties unevaluatedProperties propertyNames anyOf oneOf allOf not if then else
    contains minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
    minItems maxItems minProperties maxProperties uniqueItems nullable deprecated readOnly
    """.split()  # noqa: SIM905
)
SCHEMA_DATA = frozenset(["enum", "const", "default", "examples", "example"])
