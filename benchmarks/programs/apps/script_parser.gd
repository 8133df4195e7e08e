extends RefCounted
## Tokenises, parses and reprints scripts in a small language, recovering from errors. Mixed.

const Lexer := preload("script_parser/lexer.gd")
const Ast := preload("script_parser/ast.gd")

const SCRIPTS := 8
const FUNCTIONS_PER_SCRIPT := 5
const VARIABLES := ["health", "gold", "target", "door_2", "wave_count", "speed"]
const CALLEES := ["say", "spawn", "player.give", "camera.shake", "wait"]
const STRINGS := ['"Halt!"', '"The gate is \\"shut\\"."', '"Line one\\nLine two"', '"slime"']

var _state := 1


class Parser:
	var errors: Array[String] = []
	var _tokens: Array[Lexer.Token]
	var _index := 0
	var _panicking := false

	func parse(tokens: Array[Lexer.Token]) -> Array[Ast.Statement]:
		_tokens = tokens
		_index = 0
		var statements := _statements()
		while not _at_end():
			errors.append("line %d: unmatched %s" % [_peek().line, _peek()])
			_advance()
			statements.append_array(_statements())
		return statements

	func _statements() -> Array[Ast.Statement]:
		var statements: Array[Ast.Statement] = []
		while not _at_end() and not _check("}"):
			var start := _index
			var statement := _statement()
			statement.line = _tokens[start].line
			if _panicking:
				_synchronise(start)
			else:
				statements.append(statement)
		return statements

	func _statement() -> Ast.Statement:
		if _accept("fn"):
			return _function()
		if _check("if") or _check("while"):
			return _branch()
		var statement
		if _accept("let"):
			statement = Ast.Let.new()
			statement.name = _expect_name()
			_expect("=")
			statement.value = _expression()
		elif _accept("return"):
			statement = Ast.Return.new()
			if not _check(";"):
				statement.value = _expression()
		else:
			statement = _assignment_or_call()
		_expect(";")
		return statement

	func _assignment_or_call() -> Ast.Statement:
		var target := _expression()
		if _check("=") or _check("+=") or _check("-="):
			if not (target is Ast.Identifier or target is Ast.Member):
				_fail("something assignable")
			var assignment := Ast.Assignment.new()
			assignment.target = target
			assignment.operator = _advance().text
			assignment.value = _expression()
			return assignment
		var evaluate := Ast.Evaluate.new()
		evaluate.value = target
		return evaluate

	func _function() -> Ast.Function:
		var function := Ast.Function.new()
		function.name = _expect_name()
		_expect("(")
		while not _check(")"):
			function.parameters.append(_expect_name())
			if not _accept(","):
				break
		_expect(")")
		function.body = _block()
		return function

	func _branch() -> Ast.Branch:
		var branch := Ast.Branch.new()
		branch.keyword = _advance().text
		branch.condition = _expression()
		branch.body = _block()
		if branch.keyword == "if" and _accept("else"):
			branch.otherwise = _block()
		return branch

	func _block() -> Array[Ast.Statement]:
		_expect("{")
		if _panicking:
			return []
		var statements := _statements()
		_expect("}")
		return statements

	func _expression(minimum := 1) -> Ast.Expr:
		var left := _unary()
		while _peek().type != Lexer.Type.STRING and Ast.PRECEDENCE.get(_peek().text, 0) >= minimum:
			var binary := Ast.Binary.new()
			binary.left = left
			binary.operator = _advance().text
			binary.right = _expression(Ast.PRECEDENCE[binary.operator] + 1)
			left = binary
		return left

	func _unary() -> Ast.Expr:
		if _check("-") or _check("not"):
			var unary := Ast.Unary.new()
			unary.operator = _advance().text
			unary.operand = _unary()
			return unary
		var result := _primary()
		while not _panicking:
			if _accept("("):
				var invocation := Ast.Call.new()
				invocation.callee = result
				invocation.arguments = _list(")")
				result = invocation
			elif _accept("."):
				var member := Ast.Member.new()
				member.object = result
				member.name = _expect_name()
				result = member
			else:
				break
		return result

	func _primary() -> Ast.Expr:
		match _peek().type:
			Lexer.Type.NUMBER:
				var text := _advance().text
				return Ast.Literal.new(text.to_int()) if text.is_valid_int() else Ast.Literal.new(text.to_float())
			Lexer.Type.STRING:
				return Ast.Literal.new(_advance().text)
			Lexer.Type.NAME:
				return Ast.Identifier.new(_advance().text)
		if _check("true") or _check("false"):
			return Ast.Literal.new(_advance().text == "true")
		if _accept("["):
			var list := Ast.ListExpr.new()
			list.elements = _list("]")
			return list
		if _accept("("):
			var inner := _expression()
			_expect(")")
			return inner
		_fail("an expression")
		return Ast.Invalid.new()

	func _list(closer: String) -> Array[Ast.Expr]:
		var elements: Array[Ast.Expr] = []
		while not _check(closer):
			elements.append(_expression())
			if not _accept(","):
				break
		_expect(closer)
		return elements

	# Skips to the next likely start of a statement.
	func _synchronise(start: int) -> void:
		_panicking = false
		if _index == start:
			_advance()
		while not _at_end() and _tokens[_index - 1].text != ";":
			if _peek().text in ["let", "fn", "if", "while", "return", "}"]:
				return
			_advance()

	func _fail(wanted: String) -> void:
		if not _panicking:
			errors.append("line %d: expected %s, found %s" % [_peek().line, wanted, _peek()])
		_panicking = true

	func _expect(text: String) -> void:
		if not _accept(text):
			_fail("'" + text + "'")

	func _expect_name() -> String:
		if _peek().type == Lexer.Type.NAME:
			return _advance().text
		_fail("a name")
		return ""

	func _accept(text: String) -> bool:
		if not _check(text):
			return false
		_advance()
		return true

	func _check(text: String) -> bool:
		var token := _peek()
		return token.text == text and token.type != Lexer.Type.STRING

	func _advance() -> Lexer.Token:
		var token := _peek()
		if not _at_end():
			_index += 1
		return token

	func _peek() -> Lexer.Token:
		return _tokens[_index]

	func _at_end() -> bool:
		return _peek().type == Lexer.Type.END


class Printer:
	var _lines = []
	var _depth = 0

	func render(statements):
		_lines.clear()
		for statement in statements:
			_statement(statement)
		return "\n".join(_lines)

	func _statement(node):
		if node is Ast.Let:
			_emit("let %s = %s;" % [node.name, _expression(node.value)])
		elif node is Ast.Assignment:
			_emit("%s %s %s;" % [_expression(node.target), node.operator, _expression(node.value)])
		elif node is Ast.Evaluate:
			_emit(_expression(node.value) + ";")
		elif node is Ast.Return:
			_emit("return %s;" % _expression(node.value) if node.value else "return;")
		elif node is Ast.Function:
			_block("fn %s(%s) {" % [node.name, ", ".join(node.parameters)], node.body)
			_emit("}")
		elif node is Ast.Branch:
			_block("%s %s {" % [node.keyword, _expression(node.condition)], node.body)
			if not node.otherwise.is_empty():
				_block("} else {", node.otherwise)
			_emit("}")

	func _block(header, statements):
		_emit(header)
		_depth += 1
		for statement in statements:
			_statement(statement)
		_depth -= 1

	func _expression(node, outer = 0) -> String:
		if node is Ast.Literal:
			return '"%s"' % node.value.c_escape() if node.value is String else str(node.value)
		if node is Ast.Identifier:
			return node.name
		if node is Ast.Binary:
			var level = Ast.PRECEDENCE[node.operator]
			var text = "%s %s %s" % [_expression(node.left, level), node.operator, _expression(node.right, level + 1)]
			return "(" + text + ")" if level < outer else text
		if node is Ast.Unary:
			return ("not " if node.operator == "not" else "-") + _expression(node.operand, Ast.UNARY_PRECEDENCE)
		if node is Ast.Member:
			return _expression(node.object, Ast.UNARY_PRECEDENCE) + "." + node.name
		if node is Ast.Call:
			return "%s(%s)" % [_expression(node.callee), ", ".join(node.arguments.map(_expression))]
		if node is Ast.ListExpr:
			return "[%s]" % ", ".join(node.elements.map(_expression))
		return "<error>"

	func _emit(text):
		_lines.append("\t".repeat(_depth) + text)


func run(seed_value: int, _tree: SceneTree) -> int:
	_state = seed_value
	var checksum := 0
	for i in SCRIPTS:
		var source := _write_script()
		if i % 2 == 1:
			source = _add_typos(source)
		var first := _format(source)
		var second := _format(first.text)
		var report: String = first.text + "\n".join(first.errors + second.errors)
		checksum = (checksum * 31 + report.hash() + int(first.text == second.text)) % 1000000007
	return checksum


func _format(source: String) -> Dictionary:
	var lexer := Lexer.new()
	var parser := Parser.new()
	var statements := parser.parse(lexer.tokenise(source))
	return {"text": Printer.new().render(statements), "errors": lexer.errors + parser.errors}


func _write_script() -> String:
	var source := ""
	for i in FUNCTIONS_PER_SCRIPT:
		source += "# Runs when trigger %d fires.\n" % i
		source += "fn on_trigger_%d(%s) %s\n" % [i, ",".join(VARIABLES.slice(0, _randi() % 4)), _write_block(2)]
	return source


func _write_block(depth: int) -> String:
	var text := "{\n"
	for i in 2 + _randi() % 4:
		text += "  " + _write_statement(depth) + "\n"
	return text + "}"


func _write_statement(depth: int) -> String:
	match _randi() % (9 if depth > 0 else 6):
		0, 1:
			return "let %s=%s;" % [_pick(VARIABLES), _write_expression(2)]
		2:
			return "%s %s %s;" % [_pick(VARIABLES), _pick(["=", "+=", "-="]), _write_expression(2)]
		3, 4:
			return "%s(%s, %s);" % [_pick(CALLEES), _pick(STRINGS), _write_expression(1)]
		5:
			return "return %s;" % _write_expression(1)
		6:
			return "if %s %s else %s" % [_write_expression(2), _write_block(depth - 1), _write_block(depth - 1)]
	return "%s %s %s" % [_pick(["if", "while"]), _write_expression(2), _write_block(depth - 1)]


func _write_expression(depth: int) -> String:
	match _randi() % (10 if depth > 0 else 4):
		0, 1:
			return _pick(VARIABLES)
		2:
			return str(_randi() % 500)
		3:
			return _pick(["true", "false", "0.5", "12.25", "player.level"])
		4:
			return _pick(["-", "not "]) + _write_expression(depth - 1)
		5:
			return "[%s,%s]" % [_write_expression(depth - 1), _pick(STRINGS)]
	return "(%s %s %s)" % [_write_expression(depth - 1), _pick(Ast.PRECEDENCE.keys()), _write_expression(depth - 1)]


func _add_typos(source: String) -> String:
	for i in 8:
		var at := _randi() % source.length()
		if _randi() % 2 == 0:
			source = source.erase(at, 2)
		else:
			source = source.insert(at, _pick(["$", '"', ")", ";", " let "]))
	return source


func _pick(options: Array):
	return options[_randi() % options.size()]


func _randi() -> int:
	_state = _state * 48271 % 2147483647
	return _state
