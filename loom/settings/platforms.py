"""The settings of GitHub, Slack, feeds and the MCP server that stands for other platforms."""

from loom.settings.values import Field, Given, names, url


class PlatformSettings(Given):
    github_token = Field(str, "", "A GitHub token, which switches GitHub on.", secret=True)
    github_url = Field(url, "https://api.github.com", "The GitHub API's address.")
    slack_token = Field(str, "", "A Slack user or bot token, which switches Slack on.", secret=True)
    slack_url = Field(url, "https://slack.com/api", "The Slack API's address.")
    rss_feeds = Field(names, "", "The addresses of feeds, with commas.")
    mcp_url = Field(url, "", "An MCP server, such as Composio's, for any other platform.")
