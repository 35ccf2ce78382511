"""What the person chose for a run. `options/flags.py` has the flag for each field."""

from dataclasses import dataclass, field

# Two rounds of checks (a baseline, then an opening look) must fit in the hooks' own timeout.
MAX_VERIFY_SECONDS = 4 * 3600


@dataclass(repr=False, eq=False)
class Settings:
    """The defaults are those of the flags."""

    completion_promise: str = ""
    max_iterations: int = 50
    max_minutes: float = 0  # 0 is no limit, here and in max_usd
    once: bool = False
    verify: list[str] = field(default_factory=list)
    verify_final: list[str] = field(default_factory=list)
    verify_timeout: float = 1800
    junit: list[str] = field(default_factory=list)
    no_tests: bool = False
    allow_known_failures: bool = False
    strict: bool = False
    protect: list[str] = field(default_factory=list)
    ignore_dirty: list[str] = field(default_factory=list)
    stuck_after: int = 5
    keep_going: bool = False
    no_branch: bool = False
    story: str = ""
    workspace: str = ""
    retry_wait: float = 10
    tests: bool = False
    no_proof: bool = False
    sandbox_path: list[str] = field(default_factory=list)
    sandbox_port: list[int] = field(default_factory=list)
    no_sandbox: bool = False
    review: str = "auto"
    final_review: str = ""  # Empty is "fix" wherever stories are reviewed.
    reviewer: str = ""
    review_model: str = ""
    review_cmd: str = ""
    require_evidence: bool = False
    commit_subject: str = ""
    max_attempts: int = 10
    trust_bot: list[str] = field(default_factory=list)

    # Only where go-loop starts the agent itself.
    max_usd: float = 0
    max_usage: float = 0  # In percent.
    model: str = ""
    effort: str = ""
    escalate_to: str = ""
    agent: str = "claude"
    agent_cmd: str = ""
    allow: list[str] = field(default_factory=list)
    permission_mode: str = ""
    yolo: bool = False
    profile: str = "auto"
    iteration_timeout: float = 7200
    jobs: int = 1
    independent: bool = False
    setup: list[str] = field(default_factory=list)

    @property
    def has_reviewer(self) -> bool:
        """Whether stories are reviewed."""
        return self.review != "never" and self.may_ask_a_model

    @property
    def may_ask_a_model(self) -> bool:
        """Someone who brings their own agent has not agreed to calls to any other model."""
        return bool(self.review_cmd or self.reviewer or not self.agent_cmd)

    @property
    def uses_reviewer(self) -> bool:
        return self.has_reviewer or self.final_review in ("fix", "list")

    @property
    def reviewer_in_words(self) -> str:
        if self.review_cmd:
            return f"`{self.review_cmd}`"
        return f"one extra model call through {self.reviewer_name}"

    @property
    def reviewer_name(self) -> str:
        return self.reviewer or self.agent

    @property
    def reviewer_model(self) -> str:
        """The run's model means nothing to another program."""
        is_same_program = self.reviewer_name == self.agent and not self.agent_cmd
        return self.review_model or (self.model if is_same_program else "")
