# Renders each [template, data] of the JSON on standard input with Ruby's Liquid.
require "bigdecimal"
require "json"
require "liquid"
require "time"

def revive(value)
  return value.map { |item| revive(item) } if value.is_a?(Array)
  return value unless value.is_a?(Hash)
  return BigDecimal(value["$decimal"]) if value.key?("$decimal")
  return Time.iso8601(value["$time"]) if value.key?("$time")
  return Date.iso8601(value["$date"]) if value.key?("$date")
  value.transform_values { |item| revive(item) }
end

outputs = JSON.parse($stdin.read).map do |source, data|
  Liquid::Template.parse(source).render!(revive(data))
rescue StandardError
  nil
end
puts JSON.generate(outputs)
