from llm_arena.cli.main import main

main()
