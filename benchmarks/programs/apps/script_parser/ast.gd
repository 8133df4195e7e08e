extends RefCounted
## The nodes of the syntax tree.

const PRECEDENCE := {
	"or": 1, "and": 2,
	"==": 3, "!=": 3, "<": 4, ">": 4, "<=": 4, ">=": 4,
	"+": 5, "-": 5, "*": 6, "/": 6, "%": 6,
}
const UNARY_PRECEDENCE := 7


class Expr:
	pass


class Invalid extends Expr:
	pass


class Literal extends Expr:
	var value

	func _init(p_value) -> void:
		value = p_value


class Identifier extends Expr:
	var name: String

	func _init(p_name: String) -> void:
		name = p_name


class ListExpr extends Expr:
	var elements: Array[Expr]


class Unary extends Expr:
	var operator: String
	var operand: Expr


class Binary extends Expr:
	var operator: String
	var left: Expr
	var right: Expr


class Member extends Expr:
	var object: Expr
	var name: String


class Call extends Expr:
	var callee: Expr
	var arguments: Array[Expr]


class Statement:
	var line := 0


class Let extends Statement:
	var name: String
	var value: Expr


class Assignment extends Statement:
	var target: Expr
	var operator: String
	var value: Expr


class Evaluate extends Statement:
	var value: Expr


class Return extends Statement:
	var value: Expr


class Branch extends Statement:
	var keyword: String
	var condition: Expr
	var body: Array[Statement]
	var otherwise: Array[Statement]


class Function extends Statement:
	var name: String
	var parameters := PackedStringArray()
	var body: Array[Statement]
