"""The HTTP API, LanguageTool's protocol and the web page, all in front of one `Corrector`."""
